"""word2vec as nnlm plugins. They use only nnlm's public names, as anyone's plugin would."""
