"""Fit an atlas to cohorts."""
