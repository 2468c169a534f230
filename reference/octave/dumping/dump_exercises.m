function dump = dump_exercises(seed)
  % Inputs and results for part two of the assignment. The last case of each kind has large values.
  rand('state', seed);
  randn('state', seed);
  dump = struct('kind', 'exercises');

  all_counts = {[5, 1, 9, 2, 2, 30, 7, 7, 3, 14, 1, 4], [4, 4, 4, 4, 4], [1, 3], ...
                floor(1e12 .^ rand(1, 60))};
  for i = 1:numel(all_counts)
    counts = all_counts{i};
    paths = huffman_tree(counts);
    dump.counts{i} = struct('counts', counts, 'q', noise_distribution(counts), ...
                            'turns', counts * cellfun(@numel, paths));
  end

  % Arguments: the scale of the values, the length of a vector, and each row's label.
  dump.noise = {one_loss(1, 4, [1, 0, 0, 0, 0, 0]), one_loss(1, 3, [1, 0, 0]), one_loss(1, 4, 1), ...
                one_loss(25, 4, [1, 0, 0, 0, 0, 0, 0, 0])};
  dump.paths = {one_loss(1, 4, [0, 1, 1, 0, 1]), one_loss(1, 3, [1, 1, 0]), one_loss(1, 4, 0), ...
                one_loss(25, 4, [0, 1, 1, 0, 1, 0, 0, 1])};

  dump.contexts = {one_context(1, [2, 7, 5]), one_context(1, [3, 6, 3, 1, 3]), one_context(1, 4), ...
                   one_context(1e6, [1, 1, 7, 2])};

  sentences = {[11, 12, 13, 14, 15, 16, 17], [21, 22, 23, 24, 25], [31, 32], [2, 0, 1], ...
               [41, 42, 41, 41, 43, 42], 51, zeros(1, 0), floor(1e6 * rand(1, 200)) + 1};
  windows = [2, 1, 3, 1, 1, 2, 2, 5];
  for i = 1:numel(sentences)
    [centres, neighbours] = cut_examples('skipgram', sentences(i), windows(i));
    dump.pairs{i} = struct('sentence', sentences{i}, 'window', windows(i), ...
                           'pairs', reshape([centres{:}, neighbours], [], 2));
  end
end

function result = one_loss(scale, d, labels)
  model.output_rows = scale * randn(numel(labels), d);
  x = scale * randn(d, 1);
  gradient.output_rows = zeros(numel(labels), d);
  [loss, dx, gradient] = logistic_losses(model, gradient, x, 1:numel(labels), labels);
  result = struct('x', x, 'rows', model.output_rows, 'labels', labels, 'loss', loss, ...
                  'd_x', dx, 'd_rows', gradient.output_rows);
end

function result = one_context(scale, context)
  % CBOW under a tree of two words, which gives a derivative by x to send back.
  arch = struct('name', 'cbow', 'pooling', 'mean');
  layer = struct('name', 'hs');
  [layer.paths, layer.codes] = huffman_tree([1, 2]);
  model = struct('word_embedding_weights', scale * randn(7, 4), 'output_rows', randn(1, 4) / scale);
  x = context_vector(model, arch, context);
  [row_ids, labels] = labelled_rows(layer, 1);
  [~, dx] = logistic_losses(model, model, x, row_ids, labels);
  gradient = plugin_gradient(model, arch, layer, {context}, 1);
  result = struct('embeddings', model.word_embedding_weights, 'context', context, 'x', x, ...
                  'd_x', dx, 'd_embeddings', gradient.word_embedding_weights);
end
