"""nnlm's own parity: computing again what real Octave recorded."""
