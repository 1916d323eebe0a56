"""Scores from gene lists: the published ones, and the user's own."""
