function data = made_up_data(vocab_size, cases)
  % A learnable data set in the course's layout: a target mostly follows from the last word.
  vocab = [{'.', '--', '''s'}, arrayfun(@(i) sprintf('w%d', i), 4:vocab_size, 'UniformOutput', false)];
  grams = floor(vocab_size * rand(4, cases + 100) .^ 2) + 1;  % skewed, so words repeat
  ruled = rand(1, cases + 100) < 0.7;
  grams(4, ruled) = mod(3 * grams(3, ruled), vocab_size) + 1;
  data.trainData = int32(grams(:, 1:cases));
  data.validData = int32(grams(:, cases + (1:60)));
  data.testData = int32(grams(:, cases + (61:100)));
  data.vocab = vocab;
end
