function [loss, d_hidden, gradients] = class_softmax(arrays, hidden, targets, options)
  % The Octave twin of nnlm_class_softmax.py, one case at a time:
  %   nnlm plugins check classes --octave class_softmax.m
  [C, S, H] = size(arrays.words);
  loss = 0;
  d_hidden = zeros(size(hidden));
  gradients = struct('classes', zeros(C, H), 'words', zeros(C, S, H));
  for b = 1:rows(hidden)
    x = hidden(b, :);
    place = arrays.seat(targets(b));  % from 0, as Python stored it
    group = floor(place / S) + 1;
    rivals = reshape(arrays.words(group, :, :), S, H);
    [class_loss, d_class] = pick(arrays.classes * x', group);
    [word_loss, d_word] = pick(rivals * x' + arrays.empty(group, :)', mod(place, S) + 1);
    loss += class_loss + word_loss;
    d_hidden(b, :) = d_class' * arrays.classes + d_word' * rivals;
    gradients.classes += d_class * x;
    gradients.words(group, :, :) += reshape(d_word * x, 1, S, H);
  end
end

function [loss, d_scores] = pick(scores, right)
  % A softmax's loss, and its derivative by the scores.
  d_scores = exp(scores - max(scores));
  d_scores /= sum(d_scores);
  loss = -log(d_scores(right));
  d_scores(right) -= 1;
end
