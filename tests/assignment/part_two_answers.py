"""Right bodies for the blanks of part two, in the order of the starter."""

import textwrap

RAISE = "    raise NotImplementedError"
RIGHT = {
    "numerical_gradient": """
        gradient = np.zeros(x.shape)
        for i in np.ndindex(x.shape):
            nudge = np.zeros(x.shape)
            nudge[i] = step
            gradient[i] = (f(x + nudge) - f(x - nudge)) / (2 * step)
        return gradient""",
    "noise_distribution": "return counts**0.75 / (counts**0.75).sum()",
    "negative_sampling": """
        z = rows @ x
        loss = np.logaddexp(0, -z[0]) + np.logaddexp(0, z[1:]).sum()
        d_z = logistic(z)
        d_z[0] -= 1
        return loss, d_z @ rows, np.outer(d_z, x)""",
    "huffman_tree": """
        heap, children = sorted((count, word) for word, count in enumerate(counts)), []
        for node in range(len(counts), 2 * len(counts) - 1):
            (a, left), (b, right) = heapq.heappop(heap), heapq.heappop(heap)
            heapq.heappush(heap, (a + b, node))
            children.append((left, right))
        return children""",
    "path_loss": """
        z = rows @ x
        d_z = logistic(z) - lefts
        loss = np.logaddexp(0, np.where(lefts, -z, z)).sum()
        return loss, d_z @ rows, np.outer(d_z, x)""",
    "context_vector": "return embeddings[context].mean(axis=0)",
    "context_backward": """
        gradient = np.zeros_like(embeddings)
        np.add.at(gradient, context, d_x / len(context))
        return gradient""",
    "skipgram_pairs": """
        pairs = []
        for i, centre in enumerate(sentence):
            for j in range(max(0, i - window), min(len(sentence), i + window + 1)):
                if j != i:
                    pairs.append((centre, sentence[j]))
        return pairs""",
}


def filled(source, **others):
    for body in (RIGHT | others).values():
        source = source.replace(RAISE, textwrap.indent(textwrap.dedent(body).strip(), "    "), 1)
    return source
