function distances = distances_from(id, model)
  % The Euclidean distance from one word's embedding to every word's.
  E = model.word_embedding_weights;
  distances = sqrt(sum((E - E(id, :)) .^ 2, 2));
end
