"""The tables that a manuscript about one cohort needs, as numbers and as they are printed."""
