"""Where to cut a continuous marker."""
