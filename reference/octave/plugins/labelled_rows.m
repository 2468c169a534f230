function [row_ids, labels] = labelled_rows(layer, target)
  % The rows of the output table that one example touches, and the label of each.
  if strcmp(layer.name, 'hs')
    row_ids = layer.paths{target};
    labels = 1 - layer.codes{target};
  else
    noise = draw_noise(layer.counts, layer.negatives);
    noise(noise == target) = [];
    row_ids = [target, noise];
    labels = [1, zeros(size(noise))];
  end
end
