"""Time the latent-class sampler against JAGS and the bootstrap against R, on simulated patients."""

import shutil
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from measure import alone

import emtscope

TESTS = ["marker", "nodes", "imaging"]
PRIORS = dict.fromkeys(TESTS[1:], "se=60-70,sp=95-99")
MODEL = {"time": "time", "event": "status", "base": TESTS[1:], "marker": "stain", "horizon": 1826, "threads": 1}

JAGS = """
library(rjags)
y <- as.matrix(read.delim(commandArgs(TRUE)[1])[c("marker", "nodes", "imaging")])
shared <- "
  prevalence ~ dunif(0, 1)
  for (j in 1:3) {
    se[j] ~ dbeta(ase[j], bse[j]); sp[j] ~ dbeta(asp[j], bsp[j])
    for (d in 1:2) { c[d, j] ~ dnorm(0, 1) T(0,) }
    a[1, j] <- -probit(sp[j]) * sqrt(1 + c[1, j]^2); a[2, j] <- probit(se[j]) * sqrt(1 + c[2, j]^2)
  }"
data <- list(ase = c(1, 235.95, 235.95), bse = c(1, 127.05, 127.05), asp = c(1, 281.3, 281.3), bsp = c(1, 8.7, 8.7))
if (commandArgs(TRUE)[3] == "patients") {
  own <- "for (i in 1:n) {
    ill[i] ~ dbern(prevalence); z[i] ~ dnorm(0, 1)
    for (j in 1:3) { y[i, j] ~ dbern(phi(a[ill[i] + 1, j] + c[ill[i] + 1, j] * z[i])) }
  }"
  data <- c(data, list(y = y, n = nrow(y)))
} else {
  own <- "for (d in 1:2) { for (q in 1:31) { for (j in 1:3) {
    p[d, q, j, 2] <- phi(a[d, j] + c[d, j] * z[q]); p[d, q, j, 1] <- 1 - p[d, q, j, 2]
  } } }
  for (r in 1:8) {
    for (d in 1:2) { within[d, r] <- inprod(w, p[d, , 1, g[r, 1]] * p[d, , 2, g[r, 2]] * p[d, , 3, g[r, 3]]) }
    cell[r] <- (1 - prevalence) * within[1, r] + prevalence * within[2, r]
  }
  counts ~ dmulti(cell, n)"
  jacobi <- diag(0, 31); jacobi[cbind(2:31, 1:30)] <- sqrt(1:30); rule <- eigen(jacobi, symmetric = TRUE)
  data <- c(data, list(z = rule$values, w = rule$vectors[1, ]^2, g = as.matrix(expand.grid(1:2, 1:2, 1:2)),
                       counts = tabulate(y %*% c(1, 2, 4) + 1, 8), n = nrow(y)))
}
seeds <- lapply(1:4, function(seed) list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = seed))
spent <- system.time({
  model <- jags.model(textConnection(paste("model {", shared, own, "}")), data, seeds, 4, 200, quiet = TRUE)
  draws <- coda.samples(model, c("prevalence", "se", "sp"), 2000, progress.bar = "none")
})
write.table(as.matrix(draws), commandArgs(TRUE)[2], sep = "\\t", row.names = FALSE)
cat(spent[1] + spent[2])
"""

BOOTSTRAP = """
library(survival)
patients <- read.delim(commandArgs(TRUE)[1]); h <- 1826; set.seed(1)
risk_by_h <- function(d) if (nrow(d)) 1 - min(survfit(Surv(until, died) ~ 1, d)$surv) else 0
judge <- function(d) {
  fits <- list(coxph(Surv(until, died) ~ nodes + imaging, d, x = TRUE),
               coxph(Surv(until, died) ~ nodes + imaging + stain, d, x = TRUE))
  risk <- sapply(fits, function(f) 1 - exp(-max(survfit(f, se.fit = FALSE)$cumhaz) * exp(f$linear.predictors)))
  move <- findInterval(risk[, 2], c(.2, .3, .4)) - findInterval(risk[, 1], c(.2, .3, .4))
  events <- sum(move > 0) * risk_by_h(d[move > 0, ]) - sum(move < 0) * risk_by_h(d[move < 0, ])
  all <- nrow(d) * risk_by_h(d); kept <- survfit(Surv(time, 1 - status) ~ 1, d); change <- risk[, 2] - risk[, 1]
  weight <- d$died / c(1, kept$surv)[findInterval(d$time, kept$time, left.open = TRUE) + 1]
  c(sapply(fits, function(f) f$concordance["concordance"]), events / all,
    (events - sum(sign(move))) / (nrow(d) - all), weighted.mean(change, weight) - mean(change[d$time > h]))
}
patients <- transform(patients, until = pmin(time, h), died = status * (time <= h))
spent <- system.time(drawn <- replicate(1000, judge(patients[sample(nrow(patients), replace = TRUE), ])))
cat(spent[1] + spent[2])
"""


def simulate(n: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    ill, z = rng.random(n) < 0.45, rng.normal(size=(n, 1))
    shift = np.where(ill[:, None], [0.3, 0.43, 0.43], [-0.8, -2.1, -2.1]) + 0.5 * z + rng.normal(size=(n, 3))
    table = pd.DataFrame((shift > 0).astype(int), columns=TESTS).assign(stain=shift[:, 0])
    death, lost = rng.exponential(6000 / np.exp(ill + 0.2 * table["stain"])), rng.uniform(1000, 3600, n)
    return table.assign(time=np.ceil(np.minimum(death, lost)), status=(death <= lost).astype(int))


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    start = time.process_time()
    return work(), time.process_time() - start


def in_r(script: str, folder: Path, *arguments: str) -> float:
    """Give the CPU seconds that a script reports, or NaN without R or its packages."""
    if shutil.which("Rscript") is None:
        return np.nan
    (folder / "peer.R").write_text(script)
    line = ["Rscript", "peer.R", "patients.tsv", "draws.tsv", *arguments]
    done = subprocess.run(line, cwd=folder, capture_output=True, text=True)
    if done.returncode and "there is no package" not in done.stderr:
        raise SystemExit(done.stderr)
    return np.nan if done.returncode else float(done.stdout)


def jags_rate(folder: Path, form: str) -> float:
    if np.isnan(seconds := in_r(JAGS, folder, form)):
        return np.nan
    draws = pd.read_csv(folder / "draws.tsv", sep="\t").to_numpy()
    return array_stats.ess(draws.T.reshape(draws.shape[1], 4, -1)).min() / seconds


def grow(job: str, n: int) -> float:
    """Give the CPU seconds of one job, after a small run has loaded the kernels."""
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    cuts = np.linspace(-2, 2, 20)
    work = {
        "accuracy": lambda data: emtscope.marker_accuracy(data, tests=TESTS, priors=PRIORS, threads=1),
        "increment": lambda data: emtscope.marker_increment(data, **MODEL, bootstrap=20),
        "cutpoints": lambda data: emtscope.marker_cutpoints(data, **MODEL, cuts=cuts, permutations=20, bootstrap=20),
    }[job]
    work(simulate(200))
    table = simulate(n)
    return timed(lambda: work(table))[1]


def shown(value: float, form: str) -> str:
    return "not measured" if np.isnan(value) else form.format(value)


def main() -> None:
    # A child's peak memory starts from its parent's, so these run while the parent is small.
    growth = {(job, n): alone(grow, job, n) for job in ("accuracy", "increment", "cutpoints") for n in (10**4, 10**5)}
    table = simulate(188)
    jobs = (
        lambda: emtscope.marker_accuracy(table, tests=TESTS, priors=PRIORS, dependent="all", threads=1),
        lambda: emtscope.marker_increment(table, **MODEL),
        lambda: emtscope.marker_increment(table, **MODEL, bootstrap=0),
    )
    # The first run of each compiles, and pays for threads that the job before left spinning.
    runs = [[timed(job) for _ in range(6)][1:] for job in jobs]
    sampling, whole, unresampled = (np.median([seconds for _, seconds in run]) for run in runs)
    rate, resampling = runs[0][0][0].estimates["ess"].min() / sampling, whole - unresampled
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        table.to_csv(folder / "patients.tsv", sep="\t", index=False)
        on_counts, on_patients = jags_rate(folder, "counts"), jags_rate(folder, "patients")
        loop = in_r(BOOTSTRAP, folder)
    times = "{:,.0f} times"
    print(f"""# Judging a marker

| Claim | Result |
|---|---|
| Speed of `marker accuracy` over JAGS, both on counts of result patterns | {shown(rate / on_counts, times)} |
| Speed of the bootstrap of `marker increment` over R, resampling alone | {shown(loop / resampling, times)} |
| The same, counting emtscope's whole call | {shown(loop / whole, times)} |

Times are CPU seconds on one thread for 188 simulated patients, without start-up or compilation. Those of emtscope are
medians of five runs.

## Accuracy without a gold standard

The latent-class model has three fully dependent tests. Speed is counted in effective draws a second, for the slowest of
prevalence, sensitivities and specificities, with warm-up included and ArviZ's estimator for both programs. emtscope's
time includes its checks of the model. It fits the counts of each pattern of results, so JAGS on those counts is the
like-for-like comparison. The model is more often written with a latent class for each patient, which is much slower.

| Program | Effective draws a second |
|---|---|
| emtscope | {rate:,.0f} |
| JAGS, on counts of patterns | {shown(on_counts, "{:,.0f}")} |
| JAGS, with a latent class for each patient | {shown(on_patients, "{:,.0f}")} |

## What a marker adds

Both Cox models are refitted to each of 1,000 resamples, and their C-indices, NRI and IDI are computed. R does so in a
loop over `coxph` and `survfit` of its survival package, and only that loop is timed. emtscope's whole call also checks
the table and computes the estimates, calibration and curves. Its resampling alone is the whole call less a call with
`bootstrap=0`.

| Job | CPU seconds |
|---|---|
| R's loop | {shown(loop, "{:.1f}")} |
| emtscope, resampling alone | {resampling:.3f} |
| emtscope, whole call | {whole:.3f} |

## Larger cohorts

`increment` takes 20 resamples here, and `cutpoints` 20 cuts, 20 permutations and 20 resamples.

| Command | Patients | CPU seconds | Peak MB |
|---|---|---|---|""")
    for (job, n), (seconds, megabytes) in growth.items():
        print(f"| `marker {job}` | {n:,} | {seconds:.2f} | {megabytes:.0f} |")


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
