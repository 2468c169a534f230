"""Checking a whole solution, unedited: a folder of Octave files, or one Python file like it.

A runner in another process works through the stages on made-up material, and leaves a record of
each. `verdict` judges those records, and knows neither language.
"""
