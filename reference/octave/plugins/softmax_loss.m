function [loss, ds] = softmax_loss(s, target)
  % One example's loss under the course's softmax, and its derivative by each word's score.
  p = exp(s) / sum(exp(s));
  loss = cross_entropy(p, target);
  ds = p;
  ds(target) -= 1;
end
