"""What a variable says about patients: survival, discrimination, and differences between groups."""
