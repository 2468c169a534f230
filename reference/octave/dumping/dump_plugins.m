function dump = dump_plugins(seed, arch, layer_name)
  % One architecture under HS or NS: examples, loss, gradients, probabilities and ten steps.
  V = 11;
  settings = course_settings('batchsize', 6, 'numhid1', 4, 'numhid2', 5, 'learning_rate', 0.2);
  rand('state', seed);
  randn('state', seed);
  lengths = [1, 2, floor(9 * rand(1, 30)) + 2];
  % The last word never occurs, so its count is floored at 1.
  sentences = arrayfun(@(n) floor((V - 1) * rand(1, n) .^ 2) + 1, lengths, 'UniformOutput', false);
  [contexts, targets] = cut_examples(arch.name, sentences, 2);

  layer = struct('name', layer_name, 'negatives', 5, 'counts', accumarray(targets(:), 1, [V, 1]));
  [layer.paths, layer.codes] = huffman_tree(layer.counts);
  table_rows = V - strcmp(layer_name, 'hs');
  model.word_embedding_weights = 0.5 * randn(V, settings.numhid1);
  width = settings.numhid1;
  if strcmp(arch.name, 'ngram')
    width = settings.numhid2;
    model.embed_to_hid_weights = 0.5 * randn(3 * settings.numhid1, width);
    model.hid_bias = 0.5 * randn(width, 1);
    model.output_row_bias = 0.5 * randn(table_rows, 1);
  end
  model.output_rows = 0.5 * randn(table_rows, width);

  dump = struct('kind', 'plugins', 'seed', seed, 'arch', arch, 'output_layer', layer_name, ...
                'window', 2, 'settings', settings, 'counts', layer.counts, ...
                'targets', targets, 'initial', model);
  dump.sentences = sentences;
  dump.contexts = contexts;
  dump.probabilities = word_probabilities(model, layer, context_vector(model, arch, contexts{1}));

  rand('state', seed);  % from here on, rand gives the noise words
  delta = struct();
  for m = 1:10
    batch = (m - 1) * settings.batchsize + (1:settings.batchsize);
    [gradient, dump.losses(m)] = plugin_gradient(model, arch, layer, contexts(batch), targets(batch));
    if m == 1
      dump.gradients = gradient;
    end
    [model, delta] = momentum_step(model, delta, gradient, settings);
  end
  dump.step10 = model;
end
