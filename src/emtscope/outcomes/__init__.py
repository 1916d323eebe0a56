"""What a variable says about patients: survival curves, Cox models, ROC curves and tests of groups."""
