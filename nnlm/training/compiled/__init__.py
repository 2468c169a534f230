"""The course's trainer at full speed. Importing a module of this package imports Numba."""
