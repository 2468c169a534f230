function display_nearest_words(word, model, k)
  % Print the k other words whose embeddings are nearest.
  id = word_ids({word}, model);
  if isempty(id)
    return;
  end
  distances = distances_from(id, model);
  [~, order] = sort(distances);
  order(order == id) = [];
  for i = 1:k
    printf('%s %.2f\n', model.vocab{order(i)}, distances(order(i)));
  end
end
