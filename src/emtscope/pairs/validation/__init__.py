"""Test a signature's votes and calls against a cohort's outcomes."""
