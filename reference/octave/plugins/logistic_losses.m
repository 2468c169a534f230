function [loss, dx, gradient] = logistic_losses(model, gradient, x, row_ids, labels)
  % One example's loss under HS or NS. The rows' gradients are added to gradient.
  loss = 0;
  dx = zeros(size(x));
  for i = 1:numel(row_ids)
    row = row_ids(i);
    score = row_score(model, row, x);
    s = 1 / (1 + exp(-score));
    margin = (2 * labels(i) - 1) * score;  % the loss is -log s(margin), written so as not to overflow
    loss += max(-margin, 0) + log1p(exp(-abs(margin)));
    dscore = s - labels(i);
    dx += dscore * model.output_rows(row, :)';
    gradient.output_rows(row, :) += dscore * x';
    if isfield(model, 'output_row_bias')
      gradient.output_row_bias(row) += dscore;
    end
  end
end
