function ids = word_ids(words, model)
  % The index of each word in a cell, as a column; empty, after saying so, if one is unknown.
  [known, ids] = ismember(words(:), model.vocab);
  if !all(known)
    printf('Word ''%s'' not in vocabulary.\n', words{find(!known, 1)});
    ids = [];
  end
end
