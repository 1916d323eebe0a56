"""Training against Table 1 of George et al. 2017, and its accuracy estimates against simulated truth."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from page import table_of

import emtscope
from emtscope.scores.mu.model import CLASSES, INTERCEPTS, SLOPES, probabilities

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
LABELS = DATA / "emt-metric/nci60_labels_expected.tsv"
RUNS = 40
Rows = list[tuple[object, ...]]


def table_1() -> tuple[Rows, Rows]:
    data = emtscope.read_expression(DATA / "emt-metric/NCI60_MLR_reference.csv", clinical=LABELS, id="nci60_index")
    printed = {"CDH1/VIM": 37.61, "VIM/CDH1": 46.74, "CLDN7": 52.48, "VIM": 57.5, "CDH1": 59.5}
    found = emtscope.train_model(data, label="label", candidates=sorted(printed, key=len))
    ours = pd.concat([found.ranking, found.singles]).set_index("predictors")["deviance"]
    printed = {"CLDN7 + VIM/CDH1": 26.78, **printed}
    rows = [(f"Deviance of {name}", f"{deviance:.2f}", f"{ours[name]:.3f}") for name, deviance in printed.items()]
    fixed = found.validation.query("validation == 'fixed'").groupby("statistic")["estimate"]
    rows.append(("Leave-one-out accuracy", "83%", f"{fixed.get_group('accuracy').item():.1%}"))
    for name, paper in {"sensitivity": (100, 55, 86), "specificity": (98, 90, 82)}.items():
        for label, theirs, estimate in zip(CLASSES, paper, fixed.get_group(name), strict=True):
            rows.append((f"Leave-one-out {name} for {label}", f"{theirs}%", f"{estimate:.1%}"))
    deviances = (ours - pd.Series(printed)).abs().max()
    coefficients = np.abs(found.coefficients["coef"] - [*INTERCEPTS, *SLOPES]).max()
    return rows, [
        (f"Largest difference from {len(printed)} deviances in George et al. 2017", f"{deviances:.3f}"),
        ("Largest difference from the authors' coefficients", f"{coefficients:.0e}"),
    ]


def u133a() -> tuple[Rows, Rows]:
    data = emtscope.read_expression(DATA / "emt-metric/nci60_u133a_gcrma.tsv.gz", clinical=LABELS, keep_ids=True)
    genes = pd.read_csv(DATA / "emt-metric/signatures.tsv", sep="\t")
    genes = genes["current_symbol"].where(genes["current_symbol"].isin(data.var["gene"]), genes["symbol"])
    found = emtscope.train_model(data, label="label", candidates=[*genes, "VIM/CDH1", "CDH1/VIM"])
    place, all_of = found.ranking["predictors"].tolist().index("CLDN7 + VIM/CDH1"), found.search
    right = found.validation.query("statistic == 'accuracy'")["correct"]
    search = [
        ("Pairs fitted", "87,153", f"{all_of.fitted:,}"),
        ("Their mean deviance", "88.33", f"{all_of.mean:.2f}"),
        ("Its standard deviation", "14.37", f"{all_of.sd:.2f}"),
        ("Rank of the published pair", 67, place + 1),
        ("Deviance of the published pair", "36.7200", f"{all_of.deviance[place]:.4f}"),
        ("Best pair", "", found.model.name),
        ("Lines called correctly, with the search repeated", "", f"{right.iloc[0]} of {len(found.samples)}"),
        ("Lines called correctly, with the predictors fixed", "", f"{right.iloc[1]} of {len(found.samples)}"),
    ]
    model = emtscope.train_model(data, label="label", candidates=["CLDN7", "VIM/CDH1"]).model
    rna = emtscope.read_expression(DATA / "calibration/nci60_rnaseq_log2fpkm.tsv.gz", clinical=LABELS)
    labels, carried = rna.obs["label"].dropna(), []
    for calibration in model.calibrations:
        calls = emtscope.score(rna, model=model, calibration=calibration).table["call"]
        calls = calls[labels.index]
        carried.append((f"`{calibration}`", len(labels), (calls == labels).sum(), calls.isna().sum()))
    return search, carried


def simulation(signal: float) -> list[str]:
    results, names = [], [f"SIM{i}" for i in range(100)]
    for seed in range(RUNS):
        rng, label = np.random.default_rng(seed), np.arange(3060) % 3
        values = pd.DataFrame(rng.normal(rng.uniform(6, 12, 100), 1, (3060, 100)), columns=names).rename("s{}".format)
        values[names[:2]] += signal * np.outer(label - 1, [1, -1])
        classes = pd.DataFrame({"class": np.array(CLASSES)[label]}, values.index)
        found = emtscope.train_model(
            values[:60].T, classes, label="class", candidates=names, orientation="genes-in-rows"
        )
        eta = found.model.eta(values[60:][found.model.gene_names].to_numpy())
        truth = np.mean(probabilities(eta, found.model.intercepts).argmax(axis=1) == label[60:])
        estimates = found.validation.query("statistic == 'accuracy'")
        results.append((found.model.gene_names == names[:2], truth, *estimates["estimate"], found.p < 0.05))
    return [f"{signal:g}", *map("{:.0%}".format, np.mean(results, axis=0))]


def main() -> None:
    (paper, claims), (search, carried) = table_1(), u133a()
    simulated = [simulation(signal) for signal in (0, 0.6, 1.2)]
    _, _, truth, nested, fixed, significant = simulated[0]
    _, lines, right, _ = carried[0]
    claims += [
        ("A model trained on arrays calls the same lines' RNA-seq correctly", f"{right} of {lines}"),
        (f"Accuracy estimated on pure noise, where the truth is {truth}: with the search repeated", nested),
        ("The same with the predictors fixed, as in the paper", fixed),
        ("Searches of pure noise that reach p < 0.05", significant),
    ]
    header = (
        "Difference between classes, in SD | True pair wins | Accuracy in 3,000 new samples | "
        "Estimate, search repeated | Estimate, predictors fixed | Runs with p < 0.05"
    )
    print(f"""# Training an EMT model

{table_of("Claim | Result", claims)}
## Against the paper

The data are the authors' own values of CLDN7, VIM and CDH1 in 59 NCI-60 lines (George et al., Cancer Res 2017;77:6415).
The classes are model-labelled: they are the assignment that the authors' coefficients fit best, so this table checks
only arithmetic and conventions. The paper's other deviances, its normalizers and its random pairs need its whole
training matrix and list of candidates, which are not available.

{table_of("Figure | Paper | emtscope", paper)}
## A full search

The same lines were measured on another chip, HG-U133A (CellMiner). The candidates are the genes of 76GS and KS, with
VIM/CDH1 and CDH1/VIM. The reference is a separate calculation, made for this project apart from the package and
recorded with the reference data; it is not a published result. On its own chip and candidates, the paper found a mean
deviance of 90.54, with a standard deviation of 14.74.

{table_of("Figure | Separate calculation | emtscope", search)}
## From arrays to RNA-seq

The published pair of predictors was refitted on those arrays, and applied to RNA-seq of the same lines.

{table_of("Calibration | Lines | Called correctly | Withheld", carried)}
## Simulated truth

Each row is the mean of {RUNS} simulations of 60 samples and 100 candidates, two of which follow the classes.

{table_of(header, simulated)}""")


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
