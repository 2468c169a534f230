function p = word_probabilities(model, layer, x)
  % HS: the product along each word's path. NS: K q exp(score) is a word's odds.
  p = ones(numel(layer.counts), 1);
  q = noise_distribution(layer.counts);
  for word = 1:numel(p)
    if strcmp(layer.name, 'hs')
      [row_ids, labels] = labelled_rows(layer, word);
      for i = 1:numel(row_ids)
        s = 1 / (1 + exp(-row_score(model, row_ids(i), x)));
        p(word) *= labels(i) * s + (1 - labels(i)) * (1 - s);
      end
    else
      odds = layer.negatives * q(word) * exp(row_score(model, word, x));
      p(word) = odds / (1 + odds);
    end
  end
  if strcmp(layer.name, 'ns')
    p /= sum(p);
  end
end
