function [model, delta] = momentum_step(model, delta, gradient, settings)
  % Update every parameter that has a gradient. Start delta as struct(), which stands for zeros.
  for [value, name] = gradient
    if !isfield(delta, name)
      delta.(name) = 0;
    end
    delta.(name) = settings.momentum * delta.(name) + value / settings.batchsize;
    model.(name) -= settings.learning_rate * delta.(name);
  end
end
