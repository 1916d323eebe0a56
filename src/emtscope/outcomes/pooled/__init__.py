"""Hazard ratios of several cohorts, pooled: the tables, their words and their figures."""
