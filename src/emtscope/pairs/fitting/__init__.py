"""Derive a signature from cohorts."""
