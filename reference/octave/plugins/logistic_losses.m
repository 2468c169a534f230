function [loss, dx, gradient] = logistic_losses(model, gradient, x, row_ids, labels)
  % One example's loss under HS or NS. The rows' gradients are added to gradient.
  loss = 0;
  dx = zeros(size(x));
  for i = 1:numel(row_ids)
    row = row_ids(i);
    s = 1 / (1 + exp(-row_score(model, row, x)));
    loss -= labels(i) * log(s) + (1 - labels(i)) * log(1 - s);
    dscore = s - labels(i);
    dx += dscore * model.output_rows(row, :)';
    gradient.output_rows(row, :) += dscore * x';
    if isfield(model, 'output_row_bias')
      gradient.output_row_bias(row) += dscore;
    end
  end
end
