"""The assignment's five blanks: a starter to fill in, a checker, and training with the result."""
