function varargout = recording_fprop(varargin)
  % Copied in place of a solution's fprop.m. It gives the right states, so that train is judged
  % apart from fprop. Its arguments are the weights before each step, which show what each step did.
  names = {'input_batch', 'word_embedding_weights', 'embed_to_hid_weights', ...
           'hid_to_output_weights', 'hid_bias', 'output_bias'};
  is_watched = !isempty(getenv('NNLM_CALLS'));
  if is_watched
    call = cell2struct(varargin(:), names(:));
    number = nnlm_watch('call', call);
    if number
      for name = [{'learning_rate', 'momentum'}, strcat(names(2:end), '_gradient')]
        call.(name{1}) = evalin('caller', name{1}, '[]');
      end
      nnlm_record(sprintf('call_%d', number), call);
    end
  end
  [varargout{1:3}] = nnlm_right_fprop(varargin{:});
  if is_watched
    nnlm_watch('result', varargout{3});
  end
  if !any(varargin{2}(:))  % see `handed_states`
    varargout{1} = reshape(sin(1:numel(varargout{1})), size(varargout{1}));
  end
end
