"""Set the tables of a manuscript beside R's, on three public trials, and count false interactions."""

import os
import shutil
import subprocess
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")) / "clinical"
R_SCRIPT = Path(__file__).parents[1] / "tests" / "fixtures" / "manuscript" / "answers.R"
TRIALS = {
    "colon": ("rx", ["age", "nodes"], ["sex", "differ", "perfor"]),
    "gbsg": ("hormon", ["age", "size", "pgr"], ["meno"]),
    "pbc": ("sex", ["age", "bili", "albumin"], ["edema"]),
}
TABLES = {
    "characteristics": "Table 1",
    "follow_up": "Median follow-up and survival",
    "rates": "Survival rates",
    "ratios": "Univariable and multivariable ratios",
    "subgroups": "Subgroups and interactions",
}
KEYS = ["model", "by", "subgroup", "variable", "level", "group", "time"]
TIMES, SHUFFLES = ["365", "1095", "1826"], 1000


def patients(trial: str) -> pd.DataFrame:
    """Give the columns as the R script takes them, with factors as text."""
    group, numbers, factors = TRIALS[trial]
    table = pd.read_csv(DATA / f"surv_{trial}.tsv", sep="\t").rename(columns={group: "group"})
    coded = {name: table[name].rank(method="dense").map("v{:.0f}".format, "ignore") for name in ["group", *factors]}
    return table[["time", "status", *numbers]].assign(**coded)


def beside_r(trial: str, folder: Path) -> list[tuple[str, str, int, float]]:
    table, (_, numbers, factors) = patients(trial), TRIALS[trial]
    table.to_csv(folder / "patients.tsv", sep="\t", index=False, na_rep="NA")
    subprocess.run(["Rscript", R_SCRIPT, folder / "patients.tsv", folder, ",".join(TIMES)], check=True)
    asked = {"covariates": numbers + factors, "subgroups": factors, "rates_at": TIMES}
    result, rows = emtscope.survival(table, time="time", event="status", group="group", **asked), []
    for name, label in TABLES.items():
        theirs = pd.read_csv(folder / f"{name}.tsv", sep="\t")
        keys = [key for key in KEYS if key in theirs]
        ours, theirs = (one.fillna({"level": ""}).set_index(keys) for one in (result.tables[name], theirs))
        ours, theirs = ours.loc[theirs.index, theirs.columns].to_numpy(float), theirs.to_numpy(float)
        known = ~(np.isnan(ours) & np.isnan(theirs))
        gaps = np.abs(ours - theirs)[known] / np.maximum(np.abs(theirs[known]), 1e-300)
        rows.append((label, trial, known.sum(), gaps.max()))
    return rows


def false_interactions() -> float:
    table, rng = patients("gbsg"), np.random.default_rng(0)
    asked = {"time": "time", "event": "status", "group": "group", "covariates": "age", "subgroups": "random"}
    runs = (
        emtscope.survival(table.assign(random=rng.choice(list("abc"), len(table))), **asked) for _ in range(SHUFFLES)
    )
    return float(np.mean([run.manuscript.subgroups["p_interaction"].max() < 0.05 for run in runs]))


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    print("# Survival tables for a manuscript\n\n| Claim | Result |\n|---|---|")
    if not DATA.is_dir() or not shutil.which("Rscript"):
        print("| The tables agree with R | Not measured: it needs Rscript and EMTSCOPE_REFERENCE_DATA |")
        return
    with tempfile.TemporaryDirectory() as folder:
        rows = [row for trial in TRIALS for row in beside_r(trial, Path(folder))]
    found = pd.DataFrame(rows, columns=["table", "trial", "numbers", "gap"])
    for label, own in found.groupby("table", sort=False):
        print(f"| {label}: largest relative difference from R | {own['gap'].max(skipna=False):.0e} |")
    print(f"| Random subgroups with an interaction at p < 0.05, where 5% are expected | {false_interactions():.1%} |\n")
    print(
        "The data are three trials that come with R's survival package: `colon` (by arm), `gbsg` (breast cancer, by",
        "hormone therapy) and `pbc` (biliary cirrhosis, by sex). `tests/fixtures/manuscript/answers.R` makes the same",
        "tables with `survfit`, `coxph`, `anova`, `wilcox.test`, `kruskal.test`, `chisq.test` and `fisher.test`, and",
        "every count, estimate, limit and p-value is compared. For false interactions, the patients of `gbsg` were put",
        f"into three random subgroups {SHUFFLES:,} times.\n",
    )
    print("| Table | Trial | Numbers compared | Largest relative difference |\n|---|---|---|---|")
    for row in found.itertuples():
        print(f"| {row.table} | {row.trial} | {row.numbers} | {row.gap:.0e} |")


if __name__ == "__main__":
    main()
