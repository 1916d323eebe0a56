"""Decide once what a matrix holds: its genes, species, scale, units and batches."""
