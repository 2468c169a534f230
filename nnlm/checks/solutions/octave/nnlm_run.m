function nnlm_run()
  % Work through a solution's stages, and record each. This starts in a scratch folder where own/
  % has a copy of their files, and shadowed/ the same with a right fprop and load_data.
  material = load('nnlm_material.mat');
  cd own;
  nnlm_stage('load_data', 'load_data', 7, {material.batchsize});
  for i = 1:numel(material.cases)
    nnlm_stage(sprintf('fprop_%d', i), 'fprop', 3, material.cases{i});
  end
  cd ../shadowed;
  clear -f fprop load_data;
  for [given, name] = material.queries
    nnlm_stage(name, name, double(strcmp(name, 'word_distance')), given);
  end
  setenv('NNLM_CALLS', num2str(material.calls));  % their `clear all` would take a global
  nnlm_stage('train', 'train', 0, {3});
end
