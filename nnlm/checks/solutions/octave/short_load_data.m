function varargout = short_load_data(N)
  % Copied in place of a solution's load_data.m. It gives right batches, and at first only a few.
  [varargout{1:7}] = nnlm_right_load_data(N);
  batches = 1:min(str2double(getenv('NNLM_BATCHES')), size(varargout{1}, 3));
  varargout(1:2) = {varargout{1}(:, :, batches), varargout{2}(:, :, batches)};
  setenv('NNLM_CASES', num2str(N * numel(batches)));
end
