"""The shares of the states among some cells."""

import numpy as np

from emtscope.stats.compiled import kernel

_ROUNDS, _NONE = 200, 1e-12


@kernel
def state_shares(chances: np.ndarray) -> np.ndarray:
    """Estimate three shares by expectation-maximisation, so that doubtful cells do not pass for hybrids."""
    e = hybrid = m = 1 / 3
    for _ in range(_ROUNDS):
        of_e = of_hybrid = of_m = 0.0
        for i in range(len(chances)):
            weight = 1 / (e * chances[i, 0] + hybrid * chances[i, 1] + m * chances[i, 2] + 1e-300)
            of_e += weight * chances[i, 0]
            of_hybrid += weight * chances[i, 1]
            of_m += weight * chances[i, 2]
        e, hybrid, m = e * of_e / len(chances), hybrid * of_hybrid / len(chances), m * of_m / len(chances)
        # A share that keeps falling would end in denormal numbers, which are slow.
        e, hybrid, m = e * (e > _NONE), hybrid * (hybrid > _NONE), m * (m > _NONE)
    return np.array([e, hybrid, m])
