"""Training against Table 1 of George et al. 2017, and its accuracy estimates against simulated truth."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.scores.mu.model import CLASSES, INTERCEPTS, SLOPES, probabilities

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
LABELS = DATA / "emt-metric/nci60_labels_expected.tsv"
RUNS = 40


def table_1() -> None:
    data = emtscope.read_expression(DATA / "emt-metric/NCI60_MLR_reference.csv", clinical=LABELS, id="nci60_index")
    printed = {"CDH1/VIM": 37.61, "VIM/CDH1": 46.74, "CLDN7": 52.48, "VIM": 57.5, "CDH1": 59.5}
    found = emtscope.train_model(data, label="label", candidates=sorted(printed, key=len))
    ours = pd.concat([found.ranking, found.singles]).set_index("predictors")["deviance"]
    for name, deviance in {"CLDN7 + VIM/CDH1": 26.78, **printed}.items():
        print(f"| Deviance of {name} | {deviance:.2f} | {ours[name]:.3f} |")
    gap = np.abs(found.coefficients["coef"] - [*INTERCEPTS, *SLOPES]).max()
    print(f"| Coefficients: largest gap | the authors' stored values | {gap:.0e} |")
    fixed = found.validation.query("validation == 'fixed'").groupby("statistic")["estimate"]
    for name, paper in {"accuracy": "83%", "sensitivity": "100%, 55%, 86%", "specificity": "98%, 90%, 82%"}.items():
        print(f"| Leave-one-out {name} | {paper} | {', '.join(map('{:.1%}'.format, fixed.get_group(name)))} |")


def u133a() -> None:
    data = emtscope.read_expression(DATA / "emt-metric/nci60_u133a_gcrma.tsv.gz", clinical=LABELS, keep_ids=True)
    genes = pd.read_csv(DATA / "emt-metric/signatures.tsv", sep="\t")
    genes = genes["current_symbol"].where(genes["current_symbol"].isin(data.var["gene"]), genes["symbol"])
    found = emtscope.train_model(data, label="label", candidates=[*genes, "VIM/CDH1", "CDH1/VIM"])
    place, all_of = found.ranking["predictors"].tolist().index("CLDN7 + VIM/CDH1"), found.search
    right = found.validation.query("statistic == 'accuracy'")["correct"]
    print(
        f"| U133A: pairs; their deviance | 87,153; 88.33 ± 14.37 (the paper's chip and pool: 90.54 ± 14.74) | "
        f"{all_of.fitted:,}; {all_of.mean:.2f} ± {all_of.sd:.2f} |\n"
        f"| U133A: the published pair's rank; deviance | 67; 36.7200 | {place + 1}; {all_of.deviance[place]:.4f} |\n"
        f"| U133A: best pair; right of {len(found.samples)} with the search repeated, with predictors fixed | | "
        f"{found.model.name}; {right.iloc[0]}, {right.iloc[1]} |"
    )
    model = emtscope.train_model(data, label="label", candidates=["CLDN7", "VIM/CDH1"]).model
    rna = emtscope.read_expression(DATA / "calibration/nci60_rnaseq_log2fpkm.tsv.gz", clinical=LABELS)
    labels = rna.obs["label"].dropna()
    for calibration in model.calibrations:
        calls = emtscope.score(rna, model=model, calibration=calibration).table["call"]
        calls = calls[labels.index]
        print(
            f"| Published pair refitted on U133A, on those lines' RNA-seq under `{calibration}`: right; withheld, "
            f"of {len(labels)} | | {(calls == labels).sum()}; {calls.isna().sum()} |"
        )


def simulation(signal: float) -> None:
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
    print(f"| {signal:g} | {' | '.join(map('{:.0%}'.format, np.mean(results, axis=0)))} |")


def main() -> None:
    print("# Training an EMT model\n")
    print(
        "The NCI-60 classes are model-labelled: they are the assignment for which the authors' coefficients are the "
        "best fit, so the first rows check arithmetic and conventions. The paper's other deviances, its normalizers "
        "and its random pairs need its whole training matrix and candidate list, which are not available. The U133A "
        "rows use another chip, and their reference is an independent calculation.\n"
    )
    print("| Check | Paper or reference | emtscope |\n|---|---|---|")
    table_1()
    u133a()
    print(f"\nMeans of {RUNS} simulations of 60 samples and 100 candidates, two of which follow the classes.\n")
    print(
        "| SDs between classes | Planted pair wins | Accuracy on 3,000 new samples | Estimate, search repeated | "
        "Estimate, predictors fixed | p < 0.05 |\n|---|---|---|---|---|---|"
    )
    for signal in (0, 0.6, 1.2):
        simulation(signal)


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
