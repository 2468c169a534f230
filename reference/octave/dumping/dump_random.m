function dump = dump_random()
  % Enough randn draws to reach the ziggurat's tail, which one draw in 3,900 does.
  dump.kind = 'random';
  dump.seeds = [0, 42, 2 ^ 32 - 1];
  for i = 1:numel(dump.seeds)
    rand('state', dump.seeds(i));
    randn('state', dump.seeds(i));
    dump.rand(:, i) = rand(700, 1);
    dump.randn(:, i) = randn(12000, 1);
  end
end
