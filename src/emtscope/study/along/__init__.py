"""Scores along a time, a dose or a pseudotime."""
