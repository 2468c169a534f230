"""Checks, in a folder for each job. The files here are what those share."""
