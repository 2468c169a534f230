"""What to fill in when `nnlm parity` cannot follow a Python port by itself."""

ADAPTER = """\
To check your network, fill in this adapter, save it beside your code, and run it with Python:

from nnlm.testing import check_port


def fprop(words, E, W1, W2, b1, b2):
    e, h, p = ...  # your forward pass: the embedding, hidden and output layers' states
    return e, h, p


def gradients(words, targets, E, W1, W2, b1, b2):
    dE, dW1, dW2, db1, db2 = ...  # your gradients, each summed over the batch
    return dE, dW1, dW2, db1, db2


# E is V x d, W1 is 3d x H and W2 is H x V. The other choices are index_base=1 and cases="rows".
check_port(fprop, gradients=gradients, index_base=0, cases="columns")
"""
