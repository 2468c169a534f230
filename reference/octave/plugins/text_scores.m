function [s, e, h, x, U] = text_scores(model, net, context, embedding_factors, hidden_factors)
  % Every word's score after one context, through rectified linear units and dropout's factors.
  % e and h are the two layers after dropout. x is what meets the words' rows U.
  e = reshape((input_shares(net, context) * model.word_embedding_weights(context, :))', [], 1);
  e .*= embedding_factors;
  h = max(model.embed_to_hid_weights' * e + model.hid_bias, 0) .* hidden_factors;
  if isfield(net, 'fades')
    h = [h; e];  % the direct connections
  end
  if isfield(model, 'tied_projection')
    x = model.tied_projection' * h;
    U = model.word_embedding_weights;
  else
    x = h;
    U = model.output_rows;
  end
  s = U * x + model.output_row_bias;
end
