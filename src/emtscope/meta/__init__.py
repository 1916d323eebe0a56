"""Meta-analysis: a marker against outcome in each of several cohorts, and then pooled."""
