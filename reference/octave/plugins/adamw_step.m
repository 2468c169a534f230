function [model, moments] = adamw_step(model, moments, gradient, settings, step, steps)
  % Step number `step` of AdamW, out of `steps`. Start moments as struct(), which stands for zeros.
  rate = settings.learning_rate;
  if strcmp(settings.schedule, 'linear')
    rate *= 1 - step / steps;
  end
  for [total, name] = gradient
    if !isfield(moments, name)
      moments.(name) = struct('m', 0, 'v', 0);
    end
    g = total / settings.batchsize;
    m = settings.beta1 * moments.(name).m + (1 - settings.beta1) * g;
    v = settings.beta2 * moments.(name).v + (1 - settings.beta2) * g .^ 2;
    moments.(name) = struct('m', m, 'v', v);
    direction = (m / (1 - settings.beta1 ^ step)) ./ (sqrt(v / (1 - settings.beta2 ^ step)) + settings.epsilon);
    if settings.decay_biases || !endsWith(name, '_bias')
      direction += settings.weight_decay * model.(name);
    end
    model.(name) -= rate * direction;
  end
end
