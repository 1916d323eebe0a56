"""The exhaustive ordinal search, against statsmodels. Each case runs in a process of its own, on one thread."""

import time
from math import comb

import numpy as np
from measure import alone

SEARCHES = {
    "Pairs": (59, 483, 2, False),
    "Pairs, ten times the samples": (590, 483, 2, False),
    "Ten times the pairs": (59, 1527, 2, False),
    "Pairs, repeated without each sample": (59, 483, 2, True),
    "Triples": (59, 150, 3, False),
}
"""Samples, candidates, predictors in a model, and whether the search is nested."""


def lines(samples: int, predictors: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    label = np.searchsorted([11 / 59, 22 / 59], (np.arange(samples) + 0.5) / samples)
    return rng.normal(size=(samples, predictors)) + rng.normal(0, 0.5, predictors) * label[:, None], label


def ours(samples: int, predictors: int, size: int, nested: bool) -> float:
    from emtscope.training.candidates import assign_folds
    from emtscope.training.search import search

    x, label = lines(samples, predictors)
    fold = assign_folds(label, np.arange(samples), None, 0) if nested else None
    search(x[:, :4], label, size, keep=1, fold=fold, threads=1)
    start = time.process_time()
    search(x, label, size, keep=200_000, fold=fold, threads=1)
    return time.process_time() - start


def statsmodels() -> float:
    try:
        from statsmodels.miscmodels.ordinal_model import OrderedModel
    except ImportError:
        return np.nan
    (x, label), marks = lines(59, 62), []
    for pair in np.split(x, 31, axis=1):
        OrderedModel(label, pair, distr="logit").fit(method="bfgs", disp=False)
        marks.append(time.process_time())
    return (marks[-1] - marks[0]) / 30


def main() -> None:
    peer = alone(statsmodels)[0]
    costs = {name: alone(ours, *case) for name, case in SEARCHES.items()}
    (pairs, _), (nested, _) = costs["Pairs"], costs["Pairs, repeated without each sample"]
    ratio = "not measured" if np.isnan(peer) else f"{peer * comb(483, 2) / pairs:,.0f} times"
    print(f"""# Training an EMT model

| Claim | Result |
|---|---|
| Speed of the search for a pair of predictors over statsmodels, per model | {ratio} |
| CPU time for all pairs of 483 candidates in 59 samples, with nested leave-one-out validation | {nested:.1f} s |

Times are CPU time on one thread for simulated samples, without start-up or compilation. The peer is `OrderedModel` of
statsmodels, fitted by BFGS to two predictors in 59 samples. Its time for one model is
{"not measured" if np.isnan(peer) else f"{peer * 1e3:.1f} ms"}.

| Search | Samples | Candidates | Models | CPU seconds | µs a model | Peak MB |
|---|---|---|---|---|---|---|""")
    for name, (samples, candidates, size, _) in SEARCHES.items():
        (seconds, peak), models = costs[name], comb(candidates, size)
        each = seconds / models * 1e6
        print(f"| {name} | {samples} | {candidates:,} | {models:,} | {seconds:.2f} | {each:.1f} | {peak:.0f} |")


if __name__ == "__main__":
    main()
