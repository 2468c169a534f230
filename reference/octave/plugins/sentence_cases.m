function [contexts, targets] = sentence_cases(sentences, context_size, boundary)
  % A case for every word and for the end of every sentence. One context is a row.
  % The boundary word is that end, and also fills a context that reaches back before the start.
  contexts = zeros(0, context_size);
  targets = [];
  for s = 1:numel(sentences)
    context = repmat(boundary, 1, context_size);
    for word = [sentences{s}, boundary]
      contexts(end + 1, :) = context;
      targets(end + 1) = word;
      context = [context(2:end), word];
    end
  end
end
