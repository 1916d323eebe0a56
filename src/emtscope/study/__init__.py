"""Run every method that a cohort's inputs allow, and say why the others were skipped."""
