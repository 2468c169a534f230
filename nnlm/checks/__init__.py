"""Checks that users run: parity with Octave, and the conformance of plugins."""
