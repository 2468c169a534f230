function [dE, dW1, dW2, db1, db2, d1, d2] = backprop(input_batch, target_batch, e, h, p, E, W1, W2)
  % Gradients of the cross entropy, summed over the batch, in the order of fprop's weights.
  % Words are picked by products with one-hot columns, as in the course.
  [vocab_size, numhid1] = size(E);
  one_hot = eye(vocab_size);

  d0 = p - one_hot(:, target_batch);
  dW2 = h * d0';
  db2 = sum(d0, 2);

  d1 = (W2 * d0) .* h .* (1 - h);
  dW1 = e * d1';
  db1 = sum(d1, 2);

  d2 = W1 * d1;
  dE = zeros(vocab_size, numhid1);
  for position = 1:rows(input_batch)
    slice = (position - 1) * numhid1 + (1:numhid1);
    dE += one_hot(:, input_batch(position, :)) * d2(slice, :)';
  end
end
