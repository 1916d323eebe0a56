"""From what a file says to what it means: genes, scale and units of expression; joins and columns of clinical data."""
