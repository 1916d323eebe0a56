"""A small trial whose true outcome is known, for tests of clinical tables."""

import ast
import re

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import read_outcome

N = 120


def simulated(n, seed, end=3650):
    rng = np.random.default_rng(seed)
    treated = np.arange(n) % 2
    death, last = rng.exponential(1200 * (1 + treated)), np.minimum(rng.uniform(100, 5000, n), end)
    return pd.DataFrame({
        "arm": np.where(treated, "treated", "control"),
        "age": rng.integers(35, 90, n),
        "time": np.ceil(np.minimum(death, last)),
        "status": (death < last).astype(int),
    })  # fmt: skip


BASE = simulated(N, 1)
DEAD = BASE["status"] == 1
ENTRY = pd.Timestamp("2005-01-01") + pd.to_timedelta(pd.Series(np.random.default_rng(2).integers(0, 2000, N)), "D")
EXIT = ENTRY + pd.to_timedelta(BASE["time"], "D")
CODES = [f"K{i:03}" for i in range(N)]


def outcome(table, time="time", event="status", **options):
    return read_outcome(table, {"time": time, "event": event, **options}, same_in=[table["arm"]])


def assert_clean(found, rows=slice(None), scale=1, atol=1e-9):
    expected = BASE[rows]
    ours = sorted(zip(found.event, found.time * scale, strict=True))
    np.testing.assert_allclose(ours, sorted(zip(expected["status"], expected["time"], strict=True)), atol=atol)


def advice(error, option):
    return ast.literal_eval(re.search(rf"{option}=('[^']+'|\[[^]]+])", str(error.value))[1])
