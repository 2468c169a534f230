function noise = draw_noise(counts, K)
  % K noise words, each by inverting the distribution function at one rand draw.
  cumulative = cumsum(noise_distribution(counts));
  noise = zeros(1, K);
  for k = 1:K
    noise(k) = 1 + sum(cumulative(1:end - 1) <= rand());
  end
end
