function [gradient, loss] = plugin_gradient(model, arch, layer, contexts, targets)
  % The summed loss and gradients of a batch, one example at a time.
  gradient = structfun(@(w) zeros(size(w)), model, 'UniformOutput', false);
  loss = 0;
  for n = 1:numel(targets)
    context = contexts{n};
    [x, e] = context_vector(model, arch, context);
    [row_ids, labels] = labelled_rows(layer, targets(n));
    [example_loss, dx, gradient] = logistic_losses(model, gradient, x, row_ids, labels);
    loss += example_loss;

    if strcmp(arch.name, 'ngram')
      d1 = dx .* x .* (1 - x);
      gradient.embed_to_hid_weights += e(:) * d1';
      gradient.hid_bias += d1;
      de = reshape(model.embed_to_hid_weights * d1, size(e));
    elseif strcmp(arch.pooling, 'mean')
      de = repmat(dx / numel(context), 1, numel(context));
    else
      de = repmat(dx, 1, numel(context));
    end
    for i = 1:numel(context)
      gradient.word_embedding_weights(context(i), :) += de(:, i)';
    end
  end
end
