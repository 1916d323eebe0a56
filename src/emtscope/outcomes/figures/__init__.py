"""Figures of survival, hazard ratios and groups."""
