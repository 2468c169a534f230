function [paths, codes] = huffman_tree(counts)
  % For each word, the inner nodes from the root down to it, and the bit taken at each.
  % Merge the two lightest nodes, the older first on a tie; the heavier child has bit 1.
  V = numel(counts);
  weight = [max(counts(:), 1); Inf(V - 1, 1)];  % words, then inner nodes as they are made
  parent = zeros(2 * V - 1, 1);
  bit = zeros(2 * V - 1, 1);
  for inner = 1:V - 1
    total = 0;
    for side = 0:1
      [lightest, node] = min(weight);
      weight(node) = Inf;
      parent(node) = inner;
      bit(node) = side;
      total += lightest;
    end
    weight(V + inner) = total;
  end
  paths = codes = cell(V, 1);
  for word = 1:V
    node = word;
    while parent(node) > 0
      paths{word} = [parent(node), paths{word}];
      codes{word} = [bit(node), codes{word}];
      node = V + parent(node);
    end
  end
end
