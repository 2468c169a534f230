function varargout = model_fprop(input_batch, model)
  % fprop with the weights of a model struct.
  [varargout{1:nargout}] = fprop(input_batch, model.word_embedding_weights, ...
    model.embed_to_hid_weights, model.hid_to_output_weights, model.hid_bias, model.output_bias);
end
