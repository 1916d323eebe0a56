"""Raw Affymetrix arrays, and their summary by RMA."""
