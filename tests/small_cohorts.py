"""Small cohorts of arrays with a known hazard, each on a platform of its own."""

import numpy as np
import pandas as pd

GENES = [f"SIM{i}" for i in range(200)]
RAISED, LOWERED = GENES[:20], GENES[20:40]


def cohort(seed, n=120, log_hazard=0.8, platform=None):
    """A hidden state raises the hazard and twenty genes, and lowers twenty. A platform shifts every gene."""
    rng, shift = np.random.default_rng([1, seed]), np.random.default_rng([2, seed if platform is None else platform])
    state, names = rng.normal(size=n), [f"c{seed}_{i}" for i in range(n)]
    level = np.random.default_rng(0).normal(8, 1.5, len(GENES)) + shift.normal(0, 0.7, len(GENES))
    values = level[:, None] + rng.normal(0, 0.4, (len(GENES), n))
    values[:40] += np.repeat([0.8, -0.8], 20)[:, None] * state
    relapse, seen = rng.exponential(20 * np.exp(-log_hazard * state)), rng.uniform(5, 40, n)
    clinical = pd.DataFrame({
        "sample": names, "months": np.minimum(relapse, seen).round() + 1, "event": 1 * (relapse < seen),
        "age": rng.normal(60, 10, n).round(), "grade": rng.choice(["G1", "G2", "G3"], n), "state": state,
    })  # fmt: skip
    return pd.DataFrame(values, pd.Index(GENES, name="gene"), names), clinical


def rows(seeds=(1, 2, 3), **options):
    """Give a table of cohorts as a list of dicts."""
    cohorts = {f"c{seed}": cohort(seed, **options) for seed in seeds}
    outcome = {"time": "months", "event": "event", "keep_ids": True}
    return [
        {"cohort": name, "expression": x, "clinical": clinical, **outcome} for name, (x, clinical) in cohorts.items()
    ]


def saved(rows, write):
    """Write the cohorts and their table, and give its path."""
    for row in rows:
        write(row["expression"], f"{row['cohort']}.tsv"), write(row["clinical"], f"{row['cohort']}_info.tsv")
    table = pd.DataFrame(
        [row | {"expression": f"{row['cohort']}.tsv", "clinical": f"{row['cohort']}_info.tsv"} for row in rows]
    )
    return write(table, "cohorts.tsv")
