function p = text_probabilities(model, net, counts, context)
  % The next word's probabilities. Nothing is dropped, and no noise is drawn.
  p = exp(text_scores(model, net, context, 1, 1));
  if strcmp(net.output_layer, 'ns')
    odds = net.negatives * noise_distribution(counts) .* p;
    p = odds ./ (1 + odds);
  end
  p /= sum(p);
end
