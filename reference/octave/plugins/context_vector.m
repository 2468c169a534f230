function [x, e] = context_vector(model, arch, context)
  % The vector x that an architecture hands to the output layer. e is the embedding state.
  e = [];
  for word = context
    e = [e, model.word_embedding_weights(word, :)'];
  end
  if strcmp(arch.name, 'ngram')
    x = 1 ./ (1 + exp(-(model.embed_to_hid_weights' * e(:) + model.hid_bias)));
  elseif strcmp(arch.pooling, 'mean')
    x = mean(e, 2);
  else
    x = sum(e, 2);  % skip-gram's context is the centre word alone
  end
end
