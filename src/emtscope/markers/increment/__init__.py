"""What a marker adds to established predictors."""
