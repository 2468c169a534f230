"""Where names become plugins: the registry, and `train` and `load` on top of it."""
