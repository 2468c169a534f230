function q = noise_distribution(counts)
  q = max(counts(:), 1) .^ 0.75;
  q /= sum(q);
end
