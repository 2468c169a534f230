function [gradient, loss] = text_gradient(model, net, counts, contexts, targets)
  % The summed loss and gradients of a batch under a network for text, one example at a time.
  gradient = structfun(@(w) zeros(size(w)), model, 'UniformOutput', false);
  loss = 0;
  embedding_factors = dropout_factors(rows(model.embed_to_hid_weights), numel(targets), net.embedding_dropout);
  hidden_factors = dropout_factors(net.numhid2, numel(targets), net.dropout);
  q = noise_distribution(counts);
  if any(strcmp(net.output_layer, {'sampled', 'nce'}))
    shared_noise = evenly_spaced_noise(counts, net.noise);
  end

  for n = 1:numel(targets)
    [s, e, h, x, U] = text_scores(model, net, contexts(n, :), embedding_factors(:, n), hidden_factors(:, n));
    switch net.output_layer
      case 'softmax'
        [example_loss, ds] = softmax_loss(s, targets(n));
      case 'sampled'
        [example_loss, ds] = sampled_softmax_loss(s, targets(n), shared_noise, q);
      case 'nce'
        [example_loss, ds] = nce_loss(s, targets(n), shared_noise, q);
      case 'ns'
        [example_loss, ds] = negative_sampling_loss(s, targets(n), draw_noise(counts, net.negatives));
    end
    loss += example_loss;

    gradient.output_row_bias += ds;
    dx = U' * ds;
    if net.tied
      gradient.word_embedding_weights += ds * x';
      gradient.tied_projection += h * dx';
      dh = model.tied_projection * dx;
    else
      gradient.output_rows += ds * x';
      dh = dx;
    end
    units = 1:net.numhid2;
    d1 = dh(units) .* hidden_factors(:, n) .* (h(units) > 0);
    gradient.embed_to_hid_weights += e * d1';
    gradient.hid_bias += d1;
    de = model.embed_to_hid_weights * d1;
    if isfield(net, 'fades')
      de += dh(net.numhid2 + 1:end);
    end
    d_words = reshape(de .* embedding_factors(:, n), net.numhid1, []) * input_shares(net, contexts(n, :));
    for i = 1:columns(contexts)
      gradient.word_embedding_weights(contexts(n, i), :) += d_words(:, i)';
    end
  end
end
