"""The screens of gene pairs against SciPy's Fisher test and R's coxph."""

import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from measure import alone

COXPH = """
library(survival); d <- as.matrix(read.table(commandArgs(TRUE))); y <- Surv(d[, 1], d[, 2]); z <- d[, 3:4]
fit <- function(i) suppressWarnings(coxph(y ~ d[, i] ADJUSTED)); invisible(fit(5))
cat(sum(system.time(for (i in 5:ncol(d)) fit(i))[1:2]) / (ncol(d) - 4))
"""


def tumours(samples: int, emt: int, reference: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng, late = np.random.default_rng(0), np.arange(samples) % 4 > 0
    values = rng.normal(rng.normal(7, 1.5, emt + reference), 0.7, (samples, emt + reference))
    values[late, : emt // 50] += 1
    return values[:, :emt], values[:, emt:], late


def screen(samples: int, emt: int, reference: int) -> float:
    from emtscope.pairs.fitting.screen import as_ranks, screen

    screen([as_ranks(*tumours(20, 2, 2))], 0.05, "bh")
    data, start = tumours(samples, emt, reference), time.process_time()
    assert len(screen([as_ranks(*data)], 0.05, "bh", threads=1).pairs)
    return time.process_time() - start


def scipy(samples: int) -> float:
    from scipy.stats import fisher_exact

    emt, reference, late = tumours(samples, 1000, 1000)
    tables = [[[pair[group].sum(), (~pair[group]).sum()] for group in (late, ~late)] for pair in (emt > reference).T]
    start = time.process_time()
    for table in tables:
        fisher_exact(table)
    return (time.process_time() - start) / len(tables)


def patients(n: int, pairs: int) -> tuple[np.ndarray, ...]:
    rng = np.random.default_rng(0)
    votes = rng.random((pairs, n)) < rng.uniform(0.1, 0.9, (pairs, 1))
    return (
        np.sort(rng.exponential(900, n).round())[::-1].copy(),
        rng.random(n) < 0.2,
        rng.integers(0, 2, (n, 2)) * 1.0,
        votes,
    )


def cox_filter(n: int, pairs: int) -> float:
    from emtscope.pairs.fitting.prognostic import CoxFilter

    data, everyone = CoxFilter(*patients(n, pairs), np.arange(pairs), 0.05, True), np.arange(n)
    data.cox(everyone[:20], everyone[:20])
    start = time.process_time()
    data.calls(everyone, everyone)
    return time.process_time() - start


def by_outcome(n: int, genes: int) -> float:
    from emtscope.pairs.outcome.screen import Stratum, choose_pairs

    days, event = patients(n, 1)[:2]
    ranks = tumours(n, genes, 0)[0].argsort(axis=1).argsort(axis=1).astype(np.uint16)
    cohort = Stratum(ranks, days, event, np.empty((n, 0)))
    choose_pairs([cohort.take(np.arange(20))], 100)
    start = time.process_time()
    assert choose_pairs([cohort], 100).tested == 250_000
    return time.process_time() - start


def coxph(n: int, adjusted: str = "+ z") -> float:
    if not shutil.which("Rscript"):
        return np.nan
    *columns, votes = patients(n, 500)
    with tempfile.TemporaryDirectory() as scratch:
        np.savetxt(table := Path(scratch, "patients.txt"), np.column_stack([*columns, votes.T]))
        done = subprocess.run(
            ["Rscript", "-e", COXPH.strip().replace("\n", "; ").replace("ADJUSTED", adjusted), table],
            capture_output=True,
            check=False,
        )
    return np.nan if done.returncode else float(done.stdout)


def row(step: str, samples: int, pairs: int, cost: tuple[float, float], peer: float) -> list[str]:
    seconds, peak = cost
    against = ["not measured"] * 2 if np.isnan(peer) else [f"{peer * 1e6:,.0f}", f"{peer * pairs / seconds:,.0f}"]
    return [
        step,
        f"{samples:,}",
        f"{pairs:,}",
        f"{seconds:.2f}",
        f"{seconds / pairs * 1e6:.3g}",
        *against,
        f"{peak:.0f}",
    ]


def main() -> None:
    rows = [row("Screen by outcome", n, 250_000, alone(by_outcome, n, 10_000), coxph(n, "")) for n in (1000, 4000)]
    for samples, emt, reference in ((267, 650, 6500), (1000, 1000, 2000), (1000, 1000, 20_000)):
        cost = alone(screen, samples, emt, reference)
        rows.append(row("Screen by stage", samples, emt * reference, cost, alone(scipy, samples)[0]))
    for n, pairs in ((125, 5000), (125, 50_000), (1250, 5000)):
        rows.append(row("Cox filter", n, pairs, alone(cox_filter, n, pairs), coxph(n)))
    print(f"""# Gene-pair signatures

| Claim | Result |
|---|---|
| The screen by outcome of 250,000 pairs in 1,000 patients, against R's `coxph` of each | {rows[0][6]} times faster |
| The screen by stage of 20 million pairs, against SciPy's `fisher_exact` | {rows[4][6]} times faster |
| The Cox filter in 125 patients, against `coxph` | {rows[6][6]} times faster |

CPU time on one thread for simulated tumours; the peers are timed on 500 or 1,000 pairs. The screen by outcome tests
10,000 genes, then the pairs, and picks the best. It takes a score test, where `coxph` fits a model. The screen by stage
ranks, counts, tests, adjusts and collects, while its peer gets ready-made tables. The Cox filter has two covariates.

| Step | Samples | Pairs | CPU, s | µs a pair | Peer, µs a pair | Times faster | Peak MB |
|---|---|---|---|---|---|---|---|""")
    print(*(f"| {' | '.join(cells)} |" for cells in rows), sep="\n")


if __name__ == "__main__":
    main()
