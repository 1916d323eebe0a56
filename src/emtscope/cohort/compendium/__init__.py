"""Cohorts that are analysed apart and then pooled: the table that lists them, and the patients that they share."""
