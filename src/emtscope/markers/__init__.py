"""Judge a marker as Busch et al. 2018 did: its accuracy, what it adds to staging, and where to cut it."""
