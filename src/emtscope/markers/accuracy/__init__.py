"""Sensitivity and specificity without a gold standard."""
