function nnlm_fprop_stages(cases)
  % Record what the current folder's fprop gives for each cell of arguments.
  for i = 1:numel(cases)
    nnlm_stage(sprintf('fprop_%d', i), 'fprop', 3, cases{i});
  end
end
