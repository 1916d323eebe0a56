"""Scores along a course, beside R and where nothing changes."""

import os
import subprocess
import tempfile
import warnings
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import emtscope
from emtscope.study.along.trends import fit_course

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
IN_R = """
d <- read.delim(commandArgs(TRUE)[1]); d$level <- factor(d$level); grid <- unique(d["level"])
for (score in c("mu", "gs76", "ks_cell_line")) {
  model <- lm(d[[score]] ~ level + replicate, d, contrasts = list(replicate = "contr.sum"))
  x <- cbind(model.matrix(~level, grid), 0, 0); mean <- x %*% coef(model)
  reach <- qt(0.975, model$df.residual) * sqrt(diag(x %*% vcov(model) %*% t(x)))
  p <- c(NA, coef(summary(model))[2:9, 4])
  trend <- coef(summary(update(model, contrasts = list(level = "contr.poly"))))["level.L", 4]
  found <- cbind(mean, mean - reach, mean + reach, p, p.adjust(p, "holm"), trend)
  write.table(found, col.names = FALSE, row.names = FALSE)
}
"""
EXPERIMENTS, TIMES, REPLICATES = 400, 4, 3


def beside_r() -> tuple[float, pd.DataFrame]:
    design = pd.read_csv(DATA / "emt-metric" / "gse17708_hours.tsv", sep="\t")
    design["batch"] = "b" + design.groupby("hours").cumcount().astype(str)
    study = emtscope.run_study(DATA / "emt-metric" / "gse17708_log10.tsv.gz", design, along="hours", replicate="batch")
    with tempfile.TemporaryDirectory() as folder:
        study.tables["trend_samples"].to_csv(file := Path(folder) / "samples.tsv", sep="\t", index=False)
        (code := Path(folder) / "fit.R").write_text(IN_R)
        printed = subprocess.run(["Rscript", code, file], capture_output=True, check=True, text=True).stdout
    ours = study.tables["trend"].query("score in ['mu', 'gs76', 'ks_cell_line']")
    trends = study.tables["trend_tests"].query("test == 'trend'").set_index("score")["p"]
    found = ours[["mean", "lower", "upper", "p", "p_holm"]].assign(trend=ours["score"].map(trends)).to_numpy()
    return np.nanmax(np.abs(found / pd.read_csv(StringIO(printed), sep=" ", header=None).to_numpy() - 1)), ours


def false_trends() -> tuple[float, float]:
    """Give how often like samples, dealt out to times at random, show a trend: by samples, and by cells."""
    cells = emtscope.simulate_cells(300, shares={"like": (0.4, 0.3, 0.3)}, replicates=36, doublets=0)
    position = emtscope.score(cells, doublets=False).table["position"].dropna()
    samples = [own.to_numpy() for _, own in position.groupby(cells.obs["sample"], observed=True)]
    rng, time = np.random.default_rng(0), np.arange(TIMES).repeat(REPLICATES)
    dealt = [[samples[i] for i in rng.choice(len(samples), len(time), replace=False)] for _ in range(EXPERIMENTS)]
    means = pd.DataFrame([[own.mean() for own in experiment] for experiment in dealt]).T
    tests = next(fit_course(means, pd.Series(time.astype(str), dtype="category"), [], []))[1]
    by_cells = [stats.pearsonr(time.repeat(list(map(len, one))), np.concatenate(one)).pvalue for one in dealt]
    return (tests.query("test == 'trend'")["p"] < 0.05).mean(), np.less(by_cells, 0.05).mean()


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    (apart, table), (by_samples, by_cells) = beside_r(), false_trends()
    mu = table.query("score == 'mu'")["mean"]
    a549 = emtscope.run_study(DATA / "emt-metric" / "A549_TGFB1_em_expr.csv.gz", along="Time").tables["trend"]
    share = a549.set_index("level")["mean"]
    print(f"""# Time courses

| Claim | Result |
|---|---|
| Largest relative difference from R's `lm` in a mean, a limit or a p-value | {apart:.0e} |
| Experiments without a change that show a trend at p < 0.05 | {by_samples:.1%} |
| The same, if cells were the units | {by_cells:.1%} |
| Change in mu of A549 after 72 hours of TGF-beta (GSE17708) | {mu.iloc[-1] - mu.iloc[0]:+.2f} |
| Change in the M share of A549 cells after 7 days (Cook and Vanderhyden 2020) | {share["7d"] - share["0d"]:+.2f} |
| Change in that share 3 days after its removal | {share["3d_rm"] - share["7d"]:+.2f} |

**R.** The 26 arrays of GSE17708 were given three made-up batches, by their order within each time. The design is
unbalanced, since one time has only two arrays. R fitted `lm(score ~ level + replicate)` to mu, 76GS and KS, with
`contr.poly` for the trend and `p.adjust` for Holm's correction. The times between 0 and 72 hours are model-labelled.

**No change.** 36 samples of 300 cells were simulated from one condition, with shares of the states that vary a little
between samples. Each of {EXPERIMENTS} experiments dealt {TIMES * REPLICATES} of them at random to {TIMES} times, and
tested the position for a trend. The test of cells is Pearson's correlation of each cell's position with its time.

**The A549 cells** have no column of replicates, so their changes are not tested.""")
