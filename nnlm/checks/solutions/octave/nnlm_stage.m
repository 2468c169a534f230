function nnlm_stage(stage, routine, count, given)
  % Call a routine of the current folder for `count` results, and record how that went.
  record = struct('absent', true);
  if exist(fullfile(pwd(), [routine, '.m']), 'file')
    results = cell(1, count);
    try
      if count == 0 || (strcmp(routine, 'train') && nargout(routine) == 0)
        count = 0;
        record = struct('printed', evalc('feval(routine, given{:});'));
      else
        record = struct('printed', evalc('[results{:}] = feval(routine, given{:});'));
      end
      for i = 1:count
        record.(sprintf('result_%d', i)) = results{i};
      end
    catch failure
      record = struct('message', failure.message, 'file', '', 'line', 0);
      for frame = failure.stack(end:-1:1)'  % ends on the innermost line that is theirs
        [folder, name] = fileparts(frame.file);
        if strncmp(folder, pwd(), numel(pwd())) && frame.line > 0 && !nnlm_is_ours(folder, name)
          record.file = [name, '.m'];
          record.line = frame.line;
        end
      end
    end
  end
  nnlm_record(stage, record);
end

function ours = nnlm_is_ours(folder, name)
  [~, parent] = fileparts(folder);
  ours = strcmp(parent, 'shadowed') && any(strcmp(name, {'fprop', 'load_data'}));
end
