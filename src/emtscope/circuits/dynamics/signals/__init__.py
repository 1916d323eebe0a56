"""Bifurcation diagrams, hysteresis and ramps along a signal."""
