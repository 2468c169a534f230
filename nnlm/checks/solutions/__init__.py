"""Checking a whole solution, unedited: Octave files, or a Python port.

A runner in another process works through the stages on made-up material, and leaves a record of
each. `judge` reads those records, and knows neither language.
"""
