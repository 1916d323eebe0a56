"""Time courses."""
