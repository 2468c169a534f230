function [loss, ds] = sampled_softmax_loss(s, target, noise, q)
  % The cross entropy of the target among itself and the noise, and its derivative by each score.
  % A noise word stands for 1 / (K q) words. The target stands for itself alone.
  others = noise(noise != target);
  words = [target, others];
  weights = [exp(s(target)); exp(s(others)) ./ (numel(noise) * q(others))];
  p = weights / sum(weights);
  loss = -log(p(1));
  ds = zeros(size(s));
  ds(target) = -1;
  for i = 1:numel(words)
    ds(words(i)) += p(i);
  end
end
