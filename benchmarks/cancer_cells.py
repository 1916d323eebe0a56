"""What cancer-cell EMT adds to ``score``: its CPU time with and without that score, on counts that are in memory."""

import time
import warnings
from unittest.mock import patch

import pandas as pd

import emtscope
from emtscope.scores.cancer.model import background
from emtscope.scores.catalogue import SCORES

SIZES, REPEATS = (250, 1_000), 5


def cpu_seconds(counts: pd.DataFrame, *, with_it: bool) -> float:
    methods = [method for method in SCORES if with_it or method.name != "cancer_emt"]
    with patch("emtscope.scores.score.SCORES", methods):
        start = time.process_time()
        table = emtscope.score(counts).table
        seconds = time.process_time() - start
    if with_it != ("cancer_emt" in table and table["cancer_emt"].notna().mean() > 0.9):
        raise SystemExit("The score that was to be timed was not computed, or not left out.")
    return seconds


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    counts, _ = emtscope.simulate_cohort(max(SIZES), 0)
    # Every reference gene is present, as in real RNA-seq: the time goes to ranking them.
    absent = background().table.index.difference(counts.index)
    counts = pd.concat([counts, counts.sample(len(absent), random_state=0).set_axis(absent)])
    times = {}
    for size in SIZES:
        runs = [[cpu_seconds(counts.iloc[:, :size], with_it=one) for one in (False, True)] for _ in range(REPEATS)]
        times[size] = [min(seconds) for seconds in zip(*runs, strict=True)]
    without, with_it = times[1_000]
    print(
        "# Cancer-cell EMT\n\n| Claim | Result |\n|---|---|\n"
        f"| CPU seconds that it adds to `score` of 1,000 samples | {with_it - without:.2f} |\n"
        f"| Time of `score` with it, over the time without it | {with_it / without:.2f} |\n\n"
        f"`score` is given simulated counts of {len(counts):,} genes that are already in memory, with and without "
        f"cancer-cell EMT, turn about. The times are CPU seconds, and the least of {REPEATS} runs.\n\n"
        "| Samples | Without | With | Added |\n|---|---|---|---|"
    )
    for size, (without, with_it) in times.items():
        print(f"| {size:,} | {without:.2f} | {with_it:.2f} | {with_it - without:.2f} |")


if __name__ == "__main__":
    main()
