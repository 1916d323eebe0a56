"""Mutations and copy number: their files, who was assayed, and their frequency in each group."""
