function given = nnlm_redirected(routine, given)
  % The arguments of save, load or fopen, with the file inside the scratch folder. Any data.mat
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
  elseif strcmp(routine, 'load') && any(strcmpi([name, extension], {'data', 'data.mat'}))
    given{at} = getenv('NNLM_DATA');
  elseif isfile(file)
    given{at} = file;
  end
end
