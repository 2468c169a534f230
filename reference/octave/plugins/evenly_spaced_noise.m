function noise = evenly_spaced_noise(counts, K)
  % K noise words from one rand draw: the distribution function is inverted at steps of 1 / K.
  cumulative = cumsum(noise_distribution(counts));
  start = rand();
  noise = zeros(1, K);
  for k = 1:K
    noise(k) = 1 + sum(cumulative(1:end - 1) <= (k - 1 + start) / K);
  end
end
