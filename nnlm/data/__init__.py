"""Vocabularies, corpora and data sets, from the course's file or from text."""
