"""The compiled trainer: the four word2vec pairs written again, and tested against NumPy's."""
