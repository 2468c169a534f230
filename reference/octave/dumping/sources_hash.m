function digest = sources_hash(root)
  % SHA-256 of the sources behind the dumps, in path order, whatever their line endings.
  text = '';
  for folder = {'', 'dumping', 'plugins'}
    for name = sort(readdir(fullfile(root, folder{1})))'
      if endsWith(name{1}, '.m')
        text = [text, strrep(fileread(fullfile(root, folder{1}, name{1})), "\r", '')];
      end
    end
  end
  digest = hash('sha256', text);
end
