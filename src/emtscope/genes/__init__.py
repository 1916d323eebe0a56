"""Gene identifiers, published gene lists and fitted per-gene constants."""
