"""A meta-analysis of 50 genes against a loop over R's coxph and metafor, and how it grows with the cohorts."""

import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from measure import EMTSCOPE, Cost, run_once

import emtscope
from emtscope.genes.reference import typical
from emtscope.meta.align import aligned
from emtscope.meta.markers import Request, read_markers
from emtscope.meta.models import COVARIATES, estimate_rows
from emtscope.outcomes.pooled.tables import ESTIMATE_COLUMNS, pool_cohorts
from emtscope.tables.tsv import write_tsv

SIZES, PATIENTS, GENES, MARKERS = (3, 10, 30), 200, 4000, 50
LOOP = """
suppressMessages({library(survival); library(metafor)})
a <- commandArgs(TRUE); setwd(dirname(a[1])); table <- read.delim(a[1]); genes <- strsplit(a[2], ",")[[1]]
cohorts <- lapply(seq_len(nrow(table)), function(i) {
  x <- read.delim(table$expression[i], row.names = 1, colClasses = c("character", rep("numeric", as.integer(a[3]))))
  list(x = as.matrix(x[genes, ]), d = read.delim(table$clinical[i]))
})
pool <- function(gene) {
  fits <- sapply(cohorts, function(one) {
    fit <- coxph(Surv(months, event) ~ scale(one$x[gene, ]) + age, one$d); c(coef(fit)[1], sqrt(vcov(fit)[1, 1]))
  })
  rma(fits[1, ], sei = fits[2, ], test = "adhoc", control = list(stepadj = 0.5, maxiter = 1000))
}
invisible(pool(genes[1]))
cat(sum(system.time(for (gene in genes) pool(gene))[1:2]), sum(proc.time()[1:2]))
"""


def write_cohorts(folder: Path) -> list[str]:
    """Write arrays and a table for each of the sizes, and give the markers."""
    level, rows = 4 + 8 * typical()["percentile"].iloc[::3].head(GENES).rename_axis("gene"), []
    for number in range(max(SIZES)):
        rng, names = np.random.default_rng(number), [f"c{number}_{i}" for i in range(PATIENTS)]
        values = pd.DataFrame(rng.normal(level.to_numpy()[:, None], 0.7, (GENES, PATIENTS)), level.index, names)
        outcome = {"months": rng.exponential(40, PATIENTS).round() + 1, "event": 1 * (rng.random(PATIENTS) < 0.4)}
        clinical = pd.DataFrame({"sample": names, **outcome, "age": rng.normal(60, 9, PATIENTS).round()})
        write_tsv(values.round(2).reset_index(), folder / f"{number}.tsv")
        write_tsv(clinical, folder / f"{number}_clinical.tsv")
        rows.append((f"c{number}", f"{number}.tsv", f"{number}_clinical.tsv", "months", "event"))
    table = pd.DataFrame(rows, columns=["cohort", "expression", "clinical", "time", "event"])
    for size in SIZES:
        write_tsv(table[:size], folder / f"cohorts{size}.tsv")
    return level.index[:MARKERS].tolist()


def statistics(table: Path, genes: list[str]) -> dict[int, float]:
    """Time the fits and the pooling alone, with every cohort left out in turn."""
    request = Request(genes, {}, None, ["age"], None)
    cohorts = [(source.name, read_markers(request, source, [])[0]) for source in emtscope.read_cohorts(table)]

    def seconds(size: int) -> float:
        some, start = dict(cohorts[:size]), time.process_time()
        rows = estimate_rows([aligned(gene, some) for gene in genes], some, [COVARIATES])
        assert len(pool_cohorts(pd.DataFrame(rows, columns=ESTIMATE_COLUMNS)).summary) == MARKERS
        return time.process_time() - start

    return {size: float(np.median([seconds(size) for _ in range(3)])) for size in SIZES}


def in_r(table: Path, genes: list[str]) -> list[float]:
    """Give the CPU seconds of the loop, and of the whole script."""
    (script := table.with_name("loop.R")).write_text(LOOP)
    try:
        done = subprocess.run(
            ["Rscript", script, table, ",".join(genes), str(PATIENTS)], capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        return [np.nan, np.nan]
    return [float(word) for word in done.stdout.split()]


def times(ratio: float) -> str:
    return "not measured" if np.isnan(ratio) else f"{ratio:.{0 if ratio > 10 else 1}f}"


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    whole: dict[int, Cost] = {}
    with tempfile.TemporaryDirectory() as scratch:
        genes, tables = write_cohorts(Path(scratch)), {size: Path(scratch, f"cohorts{size}.tsv") for size in SIZES}
        own, peer = statistics(tables[max(SIZES)], genes), {size: in_r(tables[size], genes) for size in SIZES}
        for size, table in tables.items():
            options = "--markers", ",".join(genes), "--covariates=age", "--threads=1", "--no-report"
            whole[size] = run_once([*EMTSCOPE, "meta", "--cohorts", table, *options, "-o", Path(scratch, "out")])
    few, middle, many = SIZES
    early, late = ((whole[b].cpu - whole[a].cpu) / (b - a) for a, b in ((few, middle), (middle, many)))
    print(f"""# Meta-analysis

| Claim | Result |
|---|---|
| Fitting and pooling {MARKERS} markers in {middle} cohorts, against a loop over `coxph` and metafor | {times(peer[middle][0] / own[middle])} times faster |
| The whole command on {many} cohorts, against that loop with its reading | {times(peer[many][1] / whole[many].cpu)} times its speed |
| CPU time for each further cohort, from {few} to {middle} | {early:.2f} s |
| The same from {middle} to {many} | {late:.2f} s |

CPU time on one thread, for simulated arrays of {GENES:,} genes and {PATIENTS} patients. Each gene is adjusted for age.
emtscope's pooling also leaves out each cohort in turn, which the loop in R does not.

| Cohorts | Fitting and pooling, s | R, s | Times faster |
|---|---|---|---|""")  # noqa: E501
    for size in SIZES:
        print(f"| {size} | {own[size]:.3f} | {peer[size][0]:.2f} | {times(peer[size][0] / own[size])} |")
    print("""
The whole command spends most of its time starting, reading and checking. It also fits each gene alone and with stroma,
and searches for shared patients. R only reads the files, by `read.delim`, before its loop.

| Cohorts | Whole command, s | Peak MB | R, s | Speed, with R as 1 |
|---|---|---|---|---|""")
    for size, cost in whole.items():
        theirs = peer[size][1]
        print(f"| {size} | {cost.cpu:.1f} | {cost.megabytes:.0f} | {theirs:.1f} | {times(theirs / cost.cpu)} |")


if __name__ == "__main__":
    main()
