"""The EMT metric mu of George et al. 2017, its calibrations, and trained models of its kind."""
