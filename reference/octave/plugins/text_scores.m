function [s, e, h, x, U] = text_scores(model, context, embedding_factors, hidden_factors)
  % Every word's score after one context, through rectified linear units and dropout's factors.
  % e and h are the two layers after dropout. x is what meets the words' rows U.
  e = [];
  for word = context
    e = [e; model.word_embedding_weights(word, :)'];
  end
  e .*= embedding_factors;
  h = max(model.embed_to_hid_weights' * e + model.hid_bias, 0) .* hidden_factors;
  if isfield(model, 'tied_projection')
    x = model.tied_projection' * h;
    U = model.word_embedding_weights;
  else
    x = h;
    U = model.output_rows;
  end
  s = U * x + model.output_row_bias;
end
