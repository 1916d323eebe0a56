"""EMT scores: the metric mu of George et al. 2017, 76GS and KS."""
