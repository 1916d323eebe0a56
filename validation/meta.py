"""Pooling against R's metafor and a known truth, the search for shared patients, and two real meta-analyses."""

import subprocess
import tempfile
import warnings
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from public_cohorts import BREAST, COLON

import emtscope
from emtscope.cohort.compendium.shared_patients import fingerprint, shared_patients
from emtscope.cohort.load import load_cohort
from emtscope.core.wording import interval
from emtscope.meta.analysis import MetaAnalysis
from emtscope.stats.random_effects import random_effects

PROBLEMS, SIMULATIONS, PLANTED = 200, 4000, 20
POOL = """
suppressMessages(library(metafor)); d <- read.delim(commandArgs(TRUE))
for (one in split(d, d$problem)) {
  f <- rma(one$coef, sei = one$se, test = "adhoc", control = list(threshold = 1e-10, stepadj = 0.5, maxiter = 1e5))
  p <- predict(f); new <- if (f$k > 2) c(p$pi.lb, p$pi.ub) else c(NA, NA)
  cat(format(c(f$b, f$se, f$ci.lb, f$ci.ub, f$pval, f$tau2, f$I2, f$QE, f$QEp, new), digits = 12), "\\n")
}
"""
FIT_AND_POOL = """
suppressMessages({library(survival); library(metafor)}); d <- read.delim(commandArgs(TRUE))
fits <- sapply(split(d, d$cohort), function(one) {
  one <- na.omit(one); stage <- if (length(unique(one$stage)) > 1) "+ factor(stage)" else ""
  f <- coxph(as.formula(paste("Surv(time, event) ~ scale(-gs76)", stage)), one); c(coef(f)[1], sqrt(vcov(f)[1, 1]))
})
f <- rma(fits[1, ], sei = fits[2, ], test = "adhoc"); cat(format(exp(c(f$b, f$ci.lb, f$ci.ub)), digits = 12), "\\n")
"""


def largest_gap(script: str, table: pd.DataFrame, ours: np.ndarray) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        table.to_csv(data := Path(scratch, "data.tsv"), sep="\t", index=False, na_rep="NA")
        (code := Path(scratch, "script.R")).write_text(script)
        try:
            done = subprocess.run(["Rscript", code, data], capture_output=True, check=True, text=True)
        except (OSError, subprocess.CalledProcessError):
            return "not measured"
    theirs = pd.read_csv(StringIO(done.stdout), sep=r"\s+", header=None).to_numpy()
    assert (np.isnan(theirs) == np.isnan(ours)).all()
    return f"{np.nanmax(np.abs(theirs - ours)):.0e}"


def estimates(
    rng: np.random.Generator, shape: tuple[int, int], tau: float | np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Log ratios per SD whose mean is 0, from cohorts of 15 to 250 events."""
    se = rng.uniform(15, 250, shape) ** -0.5
    return rng.normal(0, np.hypot(se, tau)), se


def against_metafor() -> str:
    rng = np.random.default_rng(0)
    coef, se = estimates(rng, (PROBLEMS, 15), rng.choice([0, 0.1, 0.4], (PROBLEMS, 1)))
    coef[np.arange(15) >= rng.integers(2, 16, (PROBLEMS, 1))] = np.nan
    table = pd.DataFrame({"problem": np.arange(PROBLEMS).repeat(15), "coef": coef.ravel(), "se": se.ravel()})
    return largest_gap(POOL, table.dropna(), np.column_stack(random_effects(coef, se)[1:-1]))


def against_coxph(meta: MetaAnalysis, cohorts: dict[str, dict]) -> str:
    one, parts = meta.pooled.of("gs76_negated", "covariates"), []
    for name in one.cohorts.dropna(subset="hr")["cohort"]:
        row, cohort = cohorts[name], cohorts[name]["expression"]
        samples = cohort.samples.assign(gs76=emtscope.score(cohort).table["gs76"], cohort=name)
        samples = samples[samples["tissue"] == "tumour"] if "tissue" in samples else samples
        parts.append(samples.rename(columns={row["time"]: "time", row["event"]: "event"}))
    table = pd.concat([part[["cohort", "time", "event", "stage", "gs76"]] for part in parts])
    return largest_gap(FIT_AND_POOL, table, one.pooled[["hr", "lower", "upper"]].to_numpy(float)[None])


def false_positives() -> pd.DataFrame:
    rng = np.random.default_rng(1)
    shares = {
        f"tau = {tau:g}": [
            np.mean(random_effects(*estimates(rng, (SIMULATIONS, k), tau)).p < 0.05) for k in (2, 3, 5, 10)
        ]
        for tau in (0, 0.1, 0.3)
    }
    return pd.DataFrame(shares, [2, 3, 5, 10])


def shared(cohorts: dict[str, dict]) -> tuple[int, int, int]:
    """Give the patients found among distinct cohorts; then the planted ones found, and any others, in TCGA-COAD."""
    distinct = shared_patients({name: fingerprint(row["expression"]) for name, row in cohorts.items()})
    coad, rng = cohorts["TCGA-COAD"]["expression"], np.random.default_rng(0)
    counts = pd.DataFrame(coad.values[coad.samples["tissue"] == "tumour"].T, coad.features.index).rename(
        columns="s{}".format
    )
    again = counts.iloc[:, 200 - PLANTED : 400]
    again = pd.DataFrame(rng.binomial(again.astype(int), 0.25), again.index).rename(columns="t{}".format)
    parts = {
        "first": counts.iloc[:, :200],
        "second": np.log2(again / again.sum() * 1e6 + 1).sample(frac=0.5, random_state=0),
    }
    found = shared_patients(
        {name: fingerprint(load_cohort(x, None, {}, any_batches=True)) for name, x in parts.items()}
    )
    right = found["sample"].str[1:].astype(int) + 200 - PLANTED == found["first_sample"].str[1:].astype(int)
    return len(distinct), int(right.sum()), int((~right).sum())


def pooled_table(meta: MetaAnalysis) -> str:
    adjusted = {model: words.partition("adjusted for ")[2] or "nothing" for model, words in meta.adjustments.items()}
    rows = [
        f"| {meta.words[row.marker].label} | {adjusted[row.model]} | {row.cohorts} | {row.events} | "
        f"{interval(row.hr, row.lower, row.upper)} | {row.i2:.0f} |"
        for row in meta.pooled.summary.itertuples()
        if row.model in (meta.lead[1], list(meta.adjustments)[-1])
    ]
    return "\n".join(
        ["| Marker | Adjusted for | Cohorts | Events | Hazard ratio (95% CI) | I², % |", "|---" * 6 + "|", *rows]
    )


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    cohorts = {
        row["cohort"]: row | {"expression": load_cohort(row["expression"], row["clinical"], {}), "clinical": None}
        for row in (*COLON, *BREAST)
    }
    colon = emtscope.meta_analysis([cohorts[row["cohort"]] for row in COLON], covariates=["stage"])
    breast = emtscope.meta_analysis([cohorts[row["cohort"]] for row in BREAST])
    (distinct, planted, others), rates = shared(cohorts), false_positives()
    clear = [int((meta.pooled.summary["p"] < 0.05).sum()) for meta in (colon, breast)]
    print(f"""# Meta-analysis

| Claim | Result |
|---|---|
| Largest difference from metafor in {PROBLEMS} simulated meta-analyses | {against_metafor()} |
| Largest difference from `coxph` and metafor for 76GS in the colon cohorts | {against_coxph(colon, cohorts)} |
| Patients taken for shared among {len(cohorts)} distinct public cohorts | {distinct} |
| Tumours found again under other names and processing, of {PLANTED} | {planted} |
| Pooled ratios of EMT scores or stroma with p < 0.05 in colon cancer, of {len(colon.pooled.summary)} | {clear[0]} |
| The same in breast cancer, of {len(breast.pooled.summary)} | {clear[1]} |

## Pooling

The simulated analyses have 2 to 15 cohorts. Compared are the estimate, its standard error, limits and p, tau², I², Q
with its p, and the prediction interval of `rma(yi, sei = sei, test = "adhoc")`, run to full convergence. The second
check starts from the colon patients' scores, and compares the pooled ratio and its limits, adjusted for stage.

The table gives the share of {SIMULATIONS:,} simulations with p < 0.05 when the mean effect is none. Tau is the standard
deviation of the true log ratios between cohorts. With few cohorts the test is cautious, and so it has little power.

| Cohorts | {" | ".join(rates)} |
|---|---|---|---|""")
    print(*(f"| {k} | " + " | ".join(f"{share:.1%}" for share in row) + " |" for k, row in rates.iterrows()), sep="\n")
    print(f"""
## Shared patients

Two cohorts were cut from TCGA-COAD with {PLANTED} tumours in common. The second was renamed, thinned to a quarter of
its reads and half of its genes, and turned into log2 CPM. Besides the planted tumours,
{others} were taken for shared. The same tumour measured anew on another platform was not tried.

## Colon cancer

Time to relapse or progression in TCGA-COAD, GSE24549, GSE33113 (stage II only, and gene-centred) and GSE17538 (656
genes only). Ratios are per standard deviation toward mesenchymal. A score is pooled over the cohorts that can give it.

{pooled_table(colon)}

## Breast cancer

Time to death in SCAN-B (400 of its patients) and GSE3143, and to progression in TCGA-BRCA (115 of its patients).

{pooled_table(breast)}

So few cohorts make these intervals wide: they neither show an effect nor rule out a moderate one.""")


if __name__ == "__main__":
    main()
