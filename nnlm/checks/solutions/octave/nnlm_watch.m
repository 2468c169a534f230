function number = nnlm_watch(event, value)
  % Note each call of fprop and its result, as passes.py reads them. The first calls get a number,
  % under which they are recorded in full.
  mlock();  % their `clear all` would take these
  persistent last = struct() weights = [] version = 0 calls = 0 table = {} inputs = {};
  number = 0;
  switch event
    case 'call'
      sums = structfun(@(w) sum(abs(w(:))), rmfield(value, 'input_batch'));
      version += !isempty(weights) && !isequaln(sums, weights);
      weights = sums;
      last = value;
      if ++calls <= str2double(getenv('NNLM_CALLS')) && version <= str2double(getenv('NNLM_STEPS'))
        number = calls;
      end
    case 'result'
      [V, B] = size(value);
      if V == 250 && rows(last.input_batch) == 3 && numel(last.output_bias) == V
        words = double(last.input_batch);
        targets = mod(floor(([3, 5, 11] * words) .^ 2 / 7), V) + 1;  % as in material.py
        loss = -sum(log(double(value(targets + V * (0:B - 1))) + exp(-30)));
        descent = (full(sparse(targets, 1, 1, V, 1)) - double(sum(value, 2))) / B;
        figures = [version; 1; str2double({getenv('NNLM_EPOCHS'); getenv('NNLM_CASES')}); loss; B];
        table{end + 1} = [figures; double(last.output_bias(:)); descent];
        inputs{end + 1} = words;
      end
    case 'end'
      nnlm_record('passes', struct('table', [table{:}], 'inputs', [inputs{:}]));
      last.version = version;
      nnlm_record('last', last);
  end
end
