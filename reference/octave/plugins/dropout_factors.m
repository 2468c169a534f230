function factors = dropout_factors(units, cases, share)
  % What each unit is multiplied by, one case a column: 0 if it is off, and else 1 / (1 - share).
  factors = ones(units, cases);
  if share == 0
    return;
  end
  % nnlm takes 24 bits of one 32-bit word for each unit. The 53 bits of a rand are the top 27 of
  % one word and the top 26 of the next, so it serves two units.
  assert(mod(numel(factors), 2) == 0);
  for i = 1:2:numel(factors)
    bits = rand() * 2 ^ 53;
    draws = [floor(bits / 2 ^ 29), floor(mod(bits, 2 ^ 26) / 4)] / 2 ^ 24;
    factors(i:i + 1) = (draws >= single(share)) / (1 - share);
  end
end
