"""Differential expression and co-expression."""
