"""Trainers, and the loop that validates, records and checkpoints around them."""
