function analogy(word1, word2, word3, model)
  % Print the word4 whose distance from word3 is most like that between word1 and word2.
  ids = word_ids({word1, word2, word3}, model);
  if isempty(ids)
    return;
  end
  wanted = word_distance(word1, word2, model);
  distances = distances_from(ids(3), model);
  mismatch = abs(distances - wanted);
  mismatch(ids) = Inf;
  [~, best] = min(mismatch);
  word4 = model.vocab{best};
  printf('%s:%s::%s:%s\n', word1, word2, word3, word4);
  printf('dist_E(''%s'', ''%s'')=%f, dist_E(''%s'', ''%s'')=%f\n', ...
         word1, word2, wanted, word3, word4, distances(best));
end
