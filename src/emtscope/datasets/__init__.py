"""Simulated data with known truth, for the demonstration and for tests."""
