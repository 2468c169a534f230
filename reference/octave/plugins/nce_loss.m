function [loss, ds] = nce_loss(s, target, noise, q)
  % The loss of telling the target from each noise word, and its derivative by each score.
  % A noise word that equals the target stays in.
  is_real = exp(s) ./ (exp(s) + numel(noise) * q);  % logistic(s - log q - log K)
  is_noise = numel(noise) * q ./ (exp(s) + numel(noise) * q);
  loss = -log(is_real(target));
  ds = zeros(size(s));
  ds(target) = -is_noise(target);
  for word = noise
    loss -= log(is_noise(word));
    ds(word) += is_real(word);
  end
end
