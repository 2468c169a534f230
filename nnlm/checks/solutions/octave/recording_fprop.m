function varargout = recording_fprop(varargin)
  % Copied in place of a solution's fprop.m. It gives the right states, so that train is judged apart from
  % fprop. Its arguments are the weights before each step, which show what each step did.
  calls = str2double(getenv('NNLM_CALLS'));
  if calls > 0
    names = {'input_batch', 'word_embedding_weights', 'embed_to_hid_weights', ...
             'hid_to_output_weights', 'hid_bias', 'output_bias'};
    record = cell2struct(varargin(:), names(:));
    for name = [{'learning_rate', 'momentum'}, strcat(names(2:end), '_gradient')]
      record.(name{1}) = evalin('caller', name{1}, '[]');
    end
    call = numel(glob(fullfile(getenv('NNLM_RECORDS'), 'call_*.mat'))) + 1;
    nnlm_record(sprintf('call_%d', call), record);
    weights = sprintf('%.17g ', cellfun(@(w) sum(abs(w(:))), varargin(2:end)));
    steps = str2double(getenv('NNLM_STEPS')) - !strcmp(weights, getenv('NNLM_WEIGHTS'));
    setenv('NNLM_STEPS', num2str(steps));  % how many are left
    setenv('NNLM_WEIGHTS', weights);
    if call == calls || steps < 0
      nnlm_record('train', struct('stopped', true));
      exit(0);
    end
  end
  [varargout{1:max(nargout, 1)}] = nnlm_right_fprop(varargin{:});
  if !any(varargin{2}(:))  % see `handed_states`
    varargout{1} = reshape(sin(1:numel(varargout{1})), size(varargout{1}));
  end
end
