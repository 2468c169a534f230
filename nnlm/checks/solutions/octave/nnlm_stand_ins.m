function nnlm_stand_ins()
  % Put functions on the path that keep a solution from drawing, waiting or writing elsewhere.
  % They are files, since a solution's `clear all` would take anything else. Its own files win.
  library = fileparts(fileparts(fileparts(which('figure'))));
  files = [glob(fullfile(library, 'plot', '*', '*.m')); glob(fullfile(library, 'gui', '*.m'))];
  graphics = regexprep(files', '^.*[/\\]|\.m$', '');
  computing = {'meshgrid', 'ndgrid', 'hist', 'contourc', 'peaks', 'sphere'};
  graphics = setdiff(graphics(!strncmp(graphics, '__', 2)), computing);
  images = {'image', 'imagesc', 'imshow', 'imwrite', 'colormap', 'getframe', 'set', 'drawnow'};
  waiting = {'pause', 'keyboard', 'kbhit', 'waitfor', 'yes_or_no', 'menu', 'diary'};
  removing = {'delete', 'unlink', 'rmdir', 'movefile', 'copyfile', 'rename'};

  mkdir('stand_ins');
  write([graphics, images, waiting, removing], 'varargout = num2cell(ones(1, nargout));');
  write({'get', 'axis', 'xlim', 'ylim', 'zlim'}, 'varargout(1:nargout) = {[0, 1, 0, 1]};');
  write({'input'}, 'varargout = {nnlm_answer(nargin > 1)};');
  write({'fopen'}, ['given = nnlm_redirected("fopen", varargin);', ...
                    '[varargout{1:max(nargout, 1)}] = builtin("fopen", given{:});']);
  for name = {'save', 'load'}  % these two work on their caller's variables
    write(name, ['given = cellfun(@undo_string_escapes, nnlm_redirected("', name{1}, ...
                 '", varargin), "UniformOutput", false);', ...
                 'call = [''builtin("', name{1}, '"'', sprintf('', "%s"'', given{:}), '');''];', ...
                 'if nargout, varargout = {evalin("caller", call)};', ...
                 'else, evalin("caller", call); end']);
  end
  warning('off', 'Octave:shadowed-function');
  addpath(fullfile(pwd(), 'stand_ins'));
end

function write(names, body)
  for name = names
    file = fopen(['stand_ins/', name{1}, '.m'], 'w');
    fprintf(file, 'function varargout = %s(varargin)\n%s\nend\n', name{1}, body);
    fclose(file);
  end
end
