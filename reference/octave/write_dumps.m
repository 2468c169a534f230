function write_dumps(folder)
  % Write the dumps that `nnlm parity` replays, by default to reference/dumps:
  %   cd reference/octave && octave-cli --eval write_dumps
  root = fileparts(mfilename('fullpath'));
  if nargin == 0
    folder = fullfile(root, '..', 'dumps');
  end
  folder = make_absolute_filename(folder);
  addpath(root, fullfile(root, 'dumping'), fullfile(root, 'plugins'));
  scratch = tempname();  % train reads data.mat from the current folder
  mkdir(scratch);
  previous = cd(scratch);
  unwind_protect
    dumps = all_dumps();
  unwind_protect_cleanup
    cd(previous);
    confirm_recursive_rmdir(false, 'local');
    rmdir(scratch, 's');
  end_unwind_protect

  [~, ~] = mkdir(folder);
  names = fieldnames(dumps)';
  for [dump, name] = dumps
    save('-v7', fullfile(folder, [name, '.mat']), 'dump');
  end
  manifest = struct('octave_version', version(), 'sources_sha256', sources_hash(root), 'dumps', {names});
  save('-v7', fullfile(folder, 'manifest.mat'), 'manifest');
end

function dumps = all_dumps()
  dumps.random = dump_random();
  dumps.exercises = dump_exercises(31);

  % Arguments: seed, vocabulary size, training cases, epochs, then train's settings.
  small = {'numhid1', 3, 'numhid2', 7, 'init_wt', 0.3};
  dumps.typical = dump_network(1, 40, 3000, 2, 'batchsize', 20, 'numhid1', 8, 'numhid2', 32);
  dumps.several_epochs = dump_network(2, 13, 4523, 3, small{:}, 'batchsize', 4, 'learning_rate', 0.02);
  dumps.dropped_remainder = dump_network(3, 13, 139, 1, small{:}, 'batchsize', 11);
  dumps.batch_of_one = dump_network(4, 13, 120, 1, small{:}, 'batchsize', 1, 'learning_rate', 0.02);
  dumps.one_unit_layers = dump_network(5, 9, 150, 2, small{:}, 'batchsize', 5, 'numhid1', 1, 'numhid2', 1);
  dumps.repeated_words = dump_network(6, 5, 600, 1, small{:}, 'batchsize', 50, 'momentum', 0);
  dumps.saturating = dump_network(7, 13, 120, 1, small{:}, 'batchsize', 10, 'init_wt', 15, 'learning_rate', 0.001);
  dumps.huge_scores = dump_network(8, 13, 120, 1, small{:}, 'batchsize', 10, 'init_wt', 400, 'learning_rate', 0.001);
  dumps.zero_weights = dump_network(9, 13, 600, 2, small{:}, 'batchsize', 10, 'init_wt', 0);

  archs = struct('name', {'ngram', 'cbow', 'cbow', 'skipgram'}, 'pooling', {'', 'mean', 'sum', ''});
  for i = 1:numel(archs)
    for layer = {'hs', 'ns'}
      name = strrep([archs(i).name, '_', archs(i).pooling, '_', layer{1}], '__', '_');
      dumps.(name) = dump_plugins(10 + i, archs(i), layer{1});
    end
  end

  % 16 draws among 11 words: the shared noise has repeats, and often holds the target.
  softmax = {'output_layer', 'softmax', 'first_guess'};
  sampled = {'output_layer', 'sampled', 'noise', 16};
  nce = {'output_layer', 'nce', 'noise', 16};
  tied = {'tied', true, 'embedding_dropout', 0.15, 'dropout', 0.25};
  dumps.text_softmax = dump_text(21, softmax{:}, 'frequencies');
  dumps.text_sampled = dump_text(22, sampled{:}, 'embedding_dropout', 0.3);
  dumps.text_nce = dump_text(23, nce{:}, 'dropout', 0.3);
  dumps.text_tied_softmax = dump_text(24, softmax{:}, 'uniform', tied{:});
  dumps.text_tied_sampled = dump_text(25, sampled{:}, tied{:});
  dumps.text_tied_nce = dump_text(26, nce{:}, tied{:});
  dumps.text_tied_ns = dump_text(27, 'output_layer', 'ns', 'negatives', 5, tied{:});
  bags = {'arch', 'bags', 'context', 2, 'reach', 5, 'fades', [0.7, 0.95], 'init_wt', 0.2};
  dumps.bags_tied_sampled = dump_text(28, sampled{:}, tied{:}, bags{:});
  dumps.bags_softmax = dump_text(29, softmax{:}, 'uniform', bags{:}, 'context', 3, 'reach', 2, 'fades', 0.5);
end
