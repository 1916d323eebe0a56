"""Simulated cohorts with known truth: two biological factors, and a shift of every gene for each platform."""

import numpy as np
import pandas as pd

from emtscope.atlas.fitting.gene_lists import STABLE

GENES = [*STABLE, *(f"GENE{i}" for i in range(356))]
_fixed = np.random.default_rng(0)
LEVELS = np.append(_fixed.normal(8, 0.5, len(STABLE)), _fixed.normal(8, 1.6, 356))
EFFECTS = np.zeros((2, len(GENES)))
EFFECTS[0, 44:84], EFFECTS[0, 84:124], EFFECTS[1, 124:154], EFFECTS[1, 154:184] = 1.1, -1.1, 0.8, -0.8
SETS = {"first": GENES[44:84], "second": GENES[124:154], "quiet": GENES[300:320], "other": GENES[320:340]}


def cohort(n, platform, seed, *, tissue=0, first=0.0):
    """Give log2 values (genes by samples) and a clinical table; ``first`` moves the cohort along the first factor."""
    rng = np.random.default_rng([seed, platform])
    factors = rng.normal([first, 0], 1, (n, 2))
    shift = np.random.default_rng([1, platform]).normal(0, 0.8, len(GENES))
    shift[44:184] += np.random.default_rng([2, tissue]).normal(0, 3 * bool(tissue), 140)
    names = [f"P{platform}S{seed}N{i:03d}" for i in range(n)]
    values = LEVELS + shift + factors @ EFFECTS + rng.normal(0, 0.3, (n, len(GENES)))
    clinical = pd.DataFrame({
        "sample": names, "er": np.where(factors[:, 0] > 0, "positive", "negative"), "arm": np.resize(["a", "b"], n),
        "first": factors[:, 0], "second": factors[:, 1],
    })  # fmt: skip
    return pd.DataFrame(values.T, pd.Index(GENES, name="gene"), names), clinical
