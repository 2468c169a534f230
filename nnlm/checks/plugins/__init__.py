"""Checking that a plugin does what its protocol asks."""
