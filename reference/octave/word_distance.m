function distance = word_distance(word1, word2, model)
  % The Euclidean distance between two words' embeddings.
  ids = word_ids({word1, word2}, model);
  distance = [];
  if !isempty(ids)
    distance = distances_from(ids(1), model)(ids(2));
  end
end
