function [loss, ds] = sampled_softmax_loss(s, target, noise, q)
  % The cross entropy of the target among itself and the noise, and its derivative by each score.
  words = [target, noise(noise != target)];
  z = s(words) - log(q(words));
  p = exp(z) / sum(exp(z));
  loss = -log(p(1));
  ds = zeros(size(s));
  ds(target) = -1;
  for i = 1:numel(words)
    ds(words(i)) += p(i);
  end
end
