function predict_next_word(word1, word2, word3, model, k)
  % Print the k likeliest fourth words.
  ids = word_ids({word1, word2, word3}, model);
  if isempty(ids)
    return;
  end
  [~, ~, p] = model_fprop(ids, model);
  [p, order] = sort(p, 'descend');
  for i = 1:k
    printf('%s %s %s %s Prob: %.5f\n', word1, word2, word3, model.vocab{order(i)}, p(i));
  end
end
