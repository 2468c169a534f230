"""The compiled parts of training. Importing a module of this package imports Numba."""
