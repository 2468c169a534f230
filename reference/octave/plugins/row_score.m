function score = row_score(model, row, x)
  score = model.output_rows(row, :) * x;
  if isfield(model, 'output_row_bias')
    score += model.output_row_bias(row);
  end
end
