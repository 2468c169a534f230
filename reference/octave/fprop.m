function [e, h, p, hidden_input, softmax_input] = fprop(input_batch, E, W1, W2, b1, b2)
  % The embedding, hidden and output layer states, one case a column.
  % The last two results are not the course's: the dumps use them to check each blank alone.
  batchsize = columns(input_batch);
  e = reshape(E(input_batch(:), :)', [], batchsize);  % a case's first word is on top
  hidden_input = W1' * e + b1;
  h = 1 ./ (1 + exp(-hidden_input));
  softmax_input = W2' * h + b2;
  p = exp(softmax_input - max(softmax_input, [], 1));
  p = p ./ sum(p, 1);
end
