function model = text_weights(net, counts)
  % The starting weights of a network for text, drawn from randn in nnlm's order.
  V = numel(counts);
  model.word_embedding_weights = net.embedding_init_wt * randn(V, net.numhid1);
  inputs = net.context * net.numhid1;
  width = net.numhid2;  % of what the output layer gets
  if isfield(net, 'fades')
    inputs += numel(net.fades) * net.numhid1;
    width += inputs;
  end
  model.embed_to_hid_weights = net.init_wt * randn(inputs, net.numhid2);
  model.hid_bias = zeros(net.numhid2, 1);
  is_softmax = strcmp(net.output_layer, 'softmax');
  if net.tied
    model.tied_projection = net.init_wt * randn(width, net.numhid1);
  elseif is_softmax
    model.output_rows = net.init_wt * randn(width, V)';  % the course has a word a column
  else
    model.output_rows = net.init_wt * randn(V, width);
  end
  if strcmp(net.output_layer, 'ns') || (is_softmax && strcmp(net.first_guess, 'uniform'))
    model.output_row_bias = zeros(V, 1);
  else
    seen = max(counts(:), 1);
    model.output_row_bias = log(seen / sum(seen));
  end
end
