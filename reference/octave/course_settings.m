function settings = course_settings(varargin)
  % The course's hyperparameters, with any 'name', value pairs applied.
  settings = struct('batchsize', 100, 'learning_rate', 0.1, 'momentum', 0.9, ...
                    'numhid1', 50, 'numhid2', 200, 'init_wt', 0.01);
  for i = 1:2:numel(varargin)
    if !isfield(settings, varargin{i})
      error('Unknown setting ''%s''.', varargin{i});
    end
    settings.(varargin{i}) = varargin{i + 1};
  end
end
