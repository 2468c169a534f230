function [contexts, targets] = cut_examples(arch, sentences, window)
  % Every example of a cell of sentences, in reading order. contexts is a cell of rows.
  contexts = {};
  targets = [];
  for s = 1:numel(sentences)
    words = sentences{s};
    for i = 1:numel(words)
      around = words([max(1, i - window):i - 1, i + 1:min(numel(words), i + window)]);
      if strcmp(arch, 'skipgram')
        for neighbour = around
          contexts{end + 1} = words(i);
          targets(end + 1) = neighbour;
        end
      elseif strcmp(arch, 'cbow') && !isempty(around)
        contexts{end + 1} = around;
        targets(end + 1) = words(i);
      elseif strcmp(arch, 'ngram') && i > 3
        contexts{end + 1} = words(i - 3:i - 1);
        targets(end + 1) = words(i);
      end
    end
  end
end
