function nnlm_train(material, batches, cases)
  % Run the current folder's train, with this many batches of its data, and record it.
  setenv('NNLM_CALLS', num2str(material.calls));  % their `clear all` would take a global
  setenv('NNLM_STEPS', num2str(material.steps));
  setenv('NNLM_EPOCHS', num2str(material.asked));
  setenv('NNLM_BATCHES', num2str(batches));
  setenv('NNLM_CASES', num2str(cases));
  nnlm_stage('train', 'train', 1, {material.epochs});
  nnlm_watch('end');
end
