function p = text_probabilities(model, net, counts, context)
  % The next word's probabilities. Nothing is dropped, and no noise is drawn.
  p = exp(text_scores(model, context, 1, 1));
  if strcmp(net.output_layer, 'ns')
    p .*= noise_distribution(counts);
  end
  p /= sum(p);
end
