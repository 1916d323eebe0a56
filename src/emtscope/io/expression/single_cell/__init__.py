"""Sparse matrices of single cells."""
