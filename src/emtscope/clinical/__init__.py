"""What clinical tables mean: their columns, joins, patients and outcomes."""
