function nnlm_record(stage, record)
  % Save a stage's record where recordings.py reads it.
  for [value, name] = record
    if isnumeric(value) || islogical(value)
      record.(name) = full(value);
    end
  end
  builtin('save', '-binary', fullfile(getenv('NNLM_RECORDS'), [stage, '.mat']), '-struct', 'record');
end
