"""Place samples in an atlas."""
