function model = initial_weights(vocab_size, numwords, numhid1, numhid2, init_wt)
  % The five parameters, drawn from randn in the course's order.
  model.word_embedding_weights = init_wt * randn(vocab_size, numhid1);
  model.embed_to_hid_weights = init_wt * randn(numwords * numhid1, numhid2);
  model.hid_to_output_weights = init_wt * randn(numhid2, vocab_size);
  model.hid_bias = zeros(numhid2, 1);
  model.output_bias = zeros(vocab_size, 1);
end
