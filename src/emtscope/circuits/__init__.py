"""Gene networks, simulated with random parameters (RACIPE)."""
