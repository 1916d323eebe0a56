"""Noisy cells, and how often they switch between stable states."""
