"""The exhaustive ordinal search, against statsmodels. Each case runs in a process of its own, on one thread."""

import time
from math import comb

import numpy as np
from measure import alone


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
    print("# Training an EMT model\n")
    print(
        "CPU time on one thread for simulated samples, against `OrderedModel` of statsmodels (BFGS, two predictors, "
        f"59 samples), which took {'an unmeasured time' if np.isnan(peer) else f'{peer * 1e3:.1f} ms'} a fit.\n"
    )
    print("| Search | Samples | Models | CPU, s | µs a model | Times faster | Peak MB |\n|---|---|---|---|---|---|---|")
    for name, samples, predictors, size, nested in (
        ("Pairs of 483", 59, 483, 2, False),
        ("Ten times the samples", 590, 483, 2, False),
        ("Ten times the pairs", 59, 1527, 2, False),
        ("Pairs of 483, and again without each sample", 59, 483, 2, True),
        ("Triples of 483", 59, 483, 3, False),
    ):
        (seconds, peak), models = alone(ours, samples, predictors, size, nested), comb(predictors, size)
        ratio = "not measured" if np.isnan(peer) else f"{peer * models / seconds:,.0f}"
        print(
            f"| {name} | {samples} | {models:,} | {seconds:.2f} | {seconds / models * 1e6:.1f} | "
            f"{ratio if samples == 59 and not nested else ''} | {peak:.0f} |"
        )


if __name__ == "__main__":
    main()
