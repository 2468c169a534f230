function nnlm_run()
  % Work through a solution's stages, and record each. This starts in a scratch folder where own/
  % has a copy of their files, and shadowed/ the same with a right fprop and load_data.
  material = load('nnlm_material.mat');
  cd own;
  helpers = genpath(pwd());  % their train may be what adds a subfolder
  addpath(helpers);
  nnlm_stage('load_data', 'load_data', 7, {material.batchsize});
  nnlm_fprop_stages(material.cases);
  cd ../shadowed;
  rmpath(helpers);
  addpath(genpath(pwd()));
  clear -f fprop load_data;
  for [given, name] = material.queries
    nnlm_stage(name, name, double(strcmp(name, 'word_distance')), given);
  end
  nnlm_train(material, material.batches, material.training_cases);
end
