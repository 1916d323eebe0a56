"""The confidence level of every interval."""

from statistics import NormalDist

Z_95 = NormalDist().inv_cdf(0.975)
