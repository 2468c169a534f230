function [loss, ds] = negative_sampling_loss(s, target, noise)
  % The loss of telling the target from the other noise words, and its derivative by each score.
  is_real = 1 ./ (1 + exp(-s));
  is_noise = 1 ./ (1 + exp(s));
  loss = -log(is_real(target));
  ds = zeros(size(s));
  ds(target) = -is_noise(target);
  for word = noise(noise != target)
    loss -= log(is_noise(word));
    ds(word) += is_real(word);
  end
end
