function given = nnlm_redirected(routine, given)
  % The arguments of save, load or fopen, with the file inside the scratch folder. Any data set
  % that is loaded is the made-up one, and a file that is written gets the folders that it needs.
  at = find(cellfun(@(a) ischar(a) && !strncmp(a, '-', 1), given), 1);
  if isempty(at) || (strcmp(routine, 'fopen') && at > 1)
    return;
  end
  file = make_absolute_filename(tilde_expand(strrep(given{at}, '\', '/')));
  [~, name, extension] = fileparts(file);
  scratch = getenv('NNLM_SCRATCH');
  if !strncmp(file, scratch, numel(scratch))
    file = fullfile(scratch, 'elsewhere', [name, extension]);
  end
  has_mode = strcmp(routine, 'fopen') && numel(given) > 1;
  if strcmp(routine, 'save') || (has_mode && any(ismember(given{2}, 'waWA+')))
    [~] = mkdir(fileparts(file));
    given{at} = file;
  elseif strcmp(routine, 'load') && is_data_set(file, given{at}, name)
    given{at} = getenv('NNLM_DATA');
    if !isempty(getenv('NNLM_CALLS'))  % train is running
      nnlm_record('read_data', struct('read', true));
    end
  elseif isfile(file)
    given{at} = file;
  end
end

function is_it = is_data_set(stand_in, file, name)
  % By its variable `data`; or by its name, if it is on their computer and not on this one.
  for path = {stand_in, file, [stand_in, '.mat'], [file, '.mat']}
    if isfile(path{1})
      try
        is_it = isstruct(getfield(builtin('load', path{1}, 'data'), 'data'));
      catch
        is_it = false;
      end
      return;
    end
  end
  is_it = !isempty(strfind(lower(name), 'data'));
end
