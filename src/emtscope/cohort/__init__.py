"""Expression data with their clinical columns, ready for a method."""
