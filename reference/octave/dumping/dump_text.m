function dump = dump_text(seed, varargin)
  % A network for text: its cases, its start, one batch's gradients, and an epoch of each trainer.
  % varargin is pairs of one of nnlm's options and its value.
  net = struct('context', 3, 'numhid1', 4, 'numhid2', 6, 'activation', 'relu', 'init_wt', 0.4, ...
               'embedding_init_wt', 0.6, 'tied', false, 'dropout', 0, 'embedding_dropout', 0);
  for i = 1:2:numel(varargin)
    net.(varargin{i}) = varargin{i + 1};
  end
  V = 11;
  boundary = 2;
  words = [1, 3:V - 1];  % the last word never occurs, so its count is floored at 1
  rand('state', seed);
  lengths = [1, 2, floor(7 * rand(1, 13)) + 1];  % some are shorter than the context
  sentences = arrayfun(@(n) words(floor(numel(words) * rand(1, n) .^ 2) + 1), lengths, 'UniformOutput', false);
  options = net;
  net.boundary = boundary;
  width = net.context;
  if isfield(net, 'reach')
    width = max(width, net.reach);
  end
  [contexts, targets] = sentence_cases(sentences, width, boundary);
  counts = accumarray(targets(:), 1, [V, 1]);
  randn('state', seed);
  model = text_weights(net, counts);

  dump = struct('kind', 'text', 'seed', seed, 'network', options, 'boundary', boundary, 'counts', counts, ...
                'contexts', contexts, 'targets', targets, 'initial', as_in_nnlm(model, net));
  dump.sentences = sentences;
  dump.batchsize = B = 6;
  rand('state', seed);  % from here on, rand gives the dropout and the noise words
  [gradient, dump.loss] = text_gradient(model, net, counts, contexts(1:B, :), targets(1:B));
  dump.gradients = as_in_nnlm(gradient, net);

  trainers.momentum = struct('trainer', 'momentum', 'batchsize', B, 'learning_rate', 0.02, 'momentum', 0.9);
  trainers.adamw = struct('trainer', 'adam', 'batchsize', B, 'learning_rate', 0.02, 'schedule', 'constant', ...
                          'beta1', 0.9, 'beta2', 0.999, 'epsilon', 1e-8, 'weight_decay', 0.1, 'decay_biases', true);
  trainers.adamw_sparing_biases = setfield(setfield(trainers.adamw, 'decay_biases', false), 'schedule', 'linear');
  for [settings, name] = trainers
    rand('state', seed);
    dump.runs.(name) = one_epoch(model, net, counts, contexts, targets, settings);
  end
end

function run = one_epoch(model, net, counts, contexts, targets, settings)
  run.settings = settings;
  memory = struct();
  steps = floor(numel(targets) / settings.batchsize);
  for m = 1:steps
    batch = (m - 1) * settings.batchsize + (1:settings.batchsize);
    [gradient, run.losses(m)] = text_gradient(model, net, counts, contexts(batch, :), targets(batch));
    if strcmp(settings.trainer, 'adam')
      [model, memory] = adamw_step(model, memory, gradient, settings, m, steps);
    else
      [model, memory] = momentum_step(model, memory, gradient, settings);
    end
  end
  run.weights = as_in_nnlm(model, net);
  for n = 1:settings.batchsize
    run.probabilities(n, :) = text_probabilities(model, net, counts, contexts(n, :));
  end
end

function arrays = as_in_nnlm(arrays, net)
  % The softmax's arrays have the course's names and shapes.
  if strcmp(net.output_layer, 'softmax')
    arrays.output_bias = arrays.output_row_bias;
    arrays = rmfield(arrays, 'output_row_bias');
    if !net.tied
      arrays.hid_to_output_weights = arrays.output_rows';
      arrays = rmfield(arrays, 'output_rows');
    end
  end
end
