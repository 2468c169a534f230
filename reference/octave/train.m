function [model, final] = train(epochs, varargin)
  % Train on data.mat in the current folder: randn('state', 42); model = train(1)
  % Name-value pairs override course_settings: train(1, 'numhid1', 8).
  % final holds the closing training, validation and test CE.
  started = tic;
  settings = course_settings(varargin{:});
  [train_input, train_target, valid_input, valid_target, test_input, test_target, vocab] = ...
    load_data(settings.batchsize);
  model = initial_weights(numel(vocab), rows(train_input), ...
                          settings.numhid1, settings.numhid2, settings.init_wt);
  delta = struct();

  recent_count = 0;  % never reset by a new epoch, as in the course
  for epoch = 1:epochs
    printf('Epoch %d\n', epoch);
    recent_CE = 0;
    epoch_CE = 0;
    for m = 1:size(train_input, 3)
      [gradient, CE] = batch_gradient(train_input(:, :, m), train_target(:, :, m), model);
      [model, delta] = momentum_step(model, delta, gradient, settings);

      recent_count += 1;
      recent_CE += (CE - recent_CE) / recent_count;
      epoch_CE += (CE - epoch_CE) / m;
      printf('\rBatch %d Train CE %.3f', m, recent_CE);
      if mod(m, 100) == 0
        printf('\n');
        recent_count = 0;
        recent_CE = 0;
      end
      fflush(stdout);
      if mod(m, 1000) == 0
        printf('Running validation ... Validation CE %.3f\n', ...
               split_CE(valid_input, valid_target, model));
      end
    end
    printf('\rAverage Training CE %.3f\n', epoch_CE);
  end

  final = [epoch_CE, split_CE(valid_input, valid_target, model), ...
           split_CE(test_input, test_target, model)];
  printf('Finished Training.\n');
  printf('Final Training CE %.3f\nFinal Validation CE %.3f\nFinal Test CE %.3f\n', final);
  model.vocab = vocab;
  printf('Training took %.2f seconds\n', toc(started));
end

function CE = split_CE(inputs, targets, model)
  [~, ~, p] = model_fprop(inputs, model);  % the whole split in one pass, as in the course
  CE = cross_entropy(p, targets);
end
