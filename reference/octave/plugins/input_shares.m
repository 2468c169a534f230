function shares = input_shares(net, context)
  % How much of each context word's embedding (a column) goes into each slot of the input (a row).
  % The last words have a slot each. Under bags, each fade has one more.
  width = numel(context);
  shares = [zeros(net.context, width - net.context), eye(net.context)];
  if !isfield(net, 'fades')
    return;
  end
  for a = net.fades
    bag = zeros(1, width);
    for k = 0:net.reach - 1
      if context(width - k) == net.boundary
        break;  % the line began here
      end
      bag(width - k) = a ^ k;
    end
    if sum(bag) > 1
      bag /= sqrt(sum(bag));
    end
    shares(end + 1, :) = bag;
  end
end
