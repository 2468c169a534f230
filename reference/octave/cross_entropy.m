function CE = cross_entropy(p, targets)
  % Mean of -log p(target) over the columns of p. exp(-30) keeps the logarithm finite.
  one_hot = eye(rows(p));
  CE = -sum(sum(one_hot(:, targets) .* log(p + exp(-30)))) / columns(p);
end
