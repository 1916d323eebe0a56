"""Train an EMT model of one's own, as George et al. 2017 trained theirs."""
