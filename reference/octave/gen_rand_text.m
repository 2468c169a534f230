function gen_rand_text(words, model, k = 3)
  % Extend a cell of three words, each time by one of the k likeliest, until a full stop ends
  % at least 19 words or there are 200. Print the text, then the chosen words' probabilities.
  ids = word_ids(words, model);
  if isempty(ids)
    return;
  end
  numwords = numel(ids);
  chosen = [];
  while numel(ids) < 200 && !(numel(ids) >= 19 && strcmp(model.vocab{ids(end)}, '.'))
    [~, ~, p] = model_fprop(ids(end - numwords + 1:end), model);
    [p, order] = sort(p, 'descend');
    pick = floor(k * rand()) + 1;  % randi differs between releases
    ids(end + 1) = order(pick);
    chosen(end + 1) = p(pick);
  end
  printf('%s\n', strjoin(model.vocab(ids), ' '));
  printf('%s\n', strtrim(sprintf('%.5f ', chosen)));
end
