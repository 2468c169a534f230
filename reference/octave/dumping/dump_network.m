function dump = dump_network(seed, vocab_size, cases, epochs, varargin)
  % Every stage of the course's network on one made-up data set. varargin goes to train.
  settings = course_settings(varargin{:});
  rand('state', seed);
  data = made_up_data(vocab_size, cases);
  save('-v7', 'data.mat', 'data');
  dump = struct('kind', 'network', 'seed', seed, 'epochs', epochs, 'settings', settings, 'data', data);

  [b.train_input, b.train_target, b.valid_input, b.valid_target, b.test_input, b.test_target] = ...
    load_data(settings.batchsize);
  dump.batches = b;

  randn('state', seed);
  model = initial_weights(vocab_size, 3, settings.numhid1, settings.numhid2, settings.init_wt);
  dump.initial = model;
  dump.untrained_queries = queries(setfield(model, 'vocab', data.vocab), seed);  % ties, at zero weights
  dump.first_pass = one_pass(b.train_input(:, :, 1), b.train_target(:, :, 1), model);

  delta = struct();
  for m = 1:10
    gradient = batch_gradient(b.train_input(:, :, m), b.train_target(:, :, m), model);
    [model, delta] = momentum_step(model, delta, gradient, settings);
    if m == 1 || m == 10
      dump.(sprintf('step%d', m)) = struct('weights', model, 'deltas', delta);
    end
  end
  % Once more, now that the biases are no longer zero.
  dump.later_pass = one_pass(b.train_input(:, :, 11), b.train_target(:, :, 11), model);

  randn('state', seed);
  printed = evalc('[model, dump.final] = train(epochs, varargin{:});');
  dump.log = regexprep(printed, {"[^\n]*\r", "Training took[^\n]*\n"}, '');  % as left on screen
  dump.model = model;
  dump.queries = queries(model, seed);
end

function pass = one_pass(input_batch, target_batch, model)
  pass = struct('input_batch', input_batch, 'target_batch', target_batch, 'weights', model);
  [e, h, p, pass.inputs_to_hidden_units, pass.inputs_to_softmax] = model_fprop(input_batch, model);
  pass.embedding_layer_state = e;
  pass.hidden_layer_state = h;
  pass.output_layer_state = p;
  [pass.gradients, pass.CE] = batch_gradient(input_batch, target_batch, model);
  [~, ~, ~, ~, ~, pass.back_propagated_deriv_1, pass.back_propagated_deriv_2] = backprop( ...
    input_batch, target_batch, e, h, p, ...
    model.word_embedding_weights, model.embed_to_hid_weights, model.hid_to_output_weights);
end

function said = queries(model, seed)
  said.words = words = model.vocab([1, 2, 3]);
  said.predict_next_word = evalc('predict_next_word(words{:}, model, numel(model.vocab))');
  said.display_nearest_words = evalc('display_nearest_words(words{1}, model, numel(model.vocab) - 1)');
  said.word_distance = word_distance(words{1:2}, model);
  said.analogy = evalc('analogy(words{:}, model)');
  rand('state', seed);
  said.gen_rand_text = evalc('gen_rand_text(words, model)');
  said.unknown_word = evalc('display_nearest_words(''paris'', model, 1)');
end
