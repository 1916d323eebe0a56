"""Mixtures beside Jia et al. 2019 and known proportions."""

import os
import sys
from itertools import product
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from page import table_of

import emtscope
from emtscope.circuits.steady.mixing import COMPONENTS, PAPER_MIXTURES
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import load_cohort
from emtscope.mixtures.curve import TRIAL_FRACTIONS, constants
from emtscope.mixtures.result import OFF_CURVE, UNLIKE

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts")]
from refit_mixture import TRAINING, Lines  # noqa: E402

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))


BULK = {
    "hpa_cell_lines": "Human Protein Atlas, TPM",
    "nci60_rnaseq": "NCI-60, RNA-seq",
    "breast_lines": "Breast lines, counts (not in the fit)",
    "nci60_u133a": "NCI-60, arrays (fractions withheld)",
}
SUMMED = {
    "breast": "Summed cells of breast lines (Gambardella et al. 2022)",
    "lung": "Summed cells of lung lines (Tian et al. 2019)",
}
PAIRS = {
    "breast_lines": list(product(["BT20", "BT474", "ZR751", "MDAMB468", "HCC1937"], ["SUM1315", "MDAMB231"])),
    "breast": list(product(["AU565", "BT483", "EFM19", "HCC1500", "MCF7", "MDAMB415", "T47D"], ["HS578T"])),
    "lung": list(product(["H2228", "HCC827"], ["H838"])),
}


def error(*found: np.ndarray) -> str:
    return f"{100 * np.abs(np.concatenate(found) - TRIAL_FRACTIONS).mean():.1f}"


def simulated_mixtures(ensemble: object) -> list[list[object]]:
    rows = []
    for kind, designs in PAPER_MIXTURES.items():
        errors = []
        for components, mixing in ((kind, "log"), ("all", "log"), (kind, "linear")):
            levels = pd.DataFrame({
                i: emtscope.mix_states(ensemble, dict(zip(COMPONENTS, design, strict=True)), mixing=mixing, seed=i)
                for i, design in enumerate(designs * 3)
            })  # fmt: skip
            found = emtscope.mixture_of_states(levels, ensemble, components=components, mixing=mixing, cells=20_000)
            errors.append(f"{100 * np.abs(found.table.iloc[:, :3] - np.array(designs * 3)).max(axis=1).mean():.2f}")
        rows.append([kind, *errors])
    return rows


def held_out(lines: Lines) -> dict[str, np.ndarray]:
    for name in SUMMED:
        cells = anndata.read_h5ad(DATA / "cells" / f"{name}_lines.h5ad")
        cells = cells[cells.obs["demuxlet"] == "SNG"] if name == "lung" else cells
        lines.cohorts[name] = correct_for_length(load_cohort(cells, None, {"pseudobulk": ["line"]}))[0]
    return {name: lines.held_out(name, PAIRS.get(name) or lines.pairs(name)) for name in BULK | SUMMED}


def fractions(measured: dict[str, np.ndarray]) -> str:
    rows = []
    for name, (on_curve, distance, regressed) in measured.items():
        limits = constants()["held_out"]["built-in"]["arrays" if "u133a" in name else "RNA-seq"]
        bias = 100 * ((on_curve if "u133a" in name else regressed) - TRIAL_FRACTIONS).mean()
        beyond = f"{(distance > limits['threshold']).mean():.0%}"
        rows.append(
            [(BULK | SUMMED)[name], f"{distance.size:,}", error(regressed), error(on_curve), f"{bias:+.1f}", beyond]
        )
    header = [
        "Lines",
        "Mixtures",
        "Mean error of the regression, points",
        "Of the curve alone",
        "Bias toward M, points",
    ]
    return table_of([*header, "Mixtures beyond the threshold"], rows)


def verdicts(lines: Lines) -> str:
    rows = []
    for name, label in BULK.items():
        labels = lines.labels.loc[name]
        hybrid = labels.index[labels["nci60_label" if "nci60" in name else "call"] == "E/M"]
        verdict = emtscope.mixture(lines.cohorts[name]).table["verdict"]
        for kind, own in (("hybrid", verdict[hybrid]), ("other", verdict.drop(hybrid))):
            rows.append([label, kind, len(own), (own == OFF_CURVE).sum(), (own == UNLIKE).sum()])
    return table_of(["Lines", "Kind", "Number", "Off the curve", "Unlike both references"], rows)


def own_references() -> str:
    logged = pd.read_csv(DATA / "emt-metric" / "gse17708_log10.tsv.gz", sep="\t", index_col=0)
    mixes = pd.DataFrame({i: np.log10((10 ** logged.iloc[:, i] + 10 ** logged.iloc[:, i - 3]) / 2) for i in range(3)})
    real = pd.read_csv(DATA / "cells" / "mcf7_hs27_mixtures.tsv.gz", sep="\t", index_col=0).groupby("symbol").max()
    rows = []
    for label, samples, name, ends, truth in (
        ("A549", mixes, "Built in", None, "0.50"),
        ("A549", mixes, "Its triplicates", logged.iloc[:, [0, 1, 2, -3, -2, -1]], "0.50"),
        ("A549", mixes, "One pair", logged.iloc[:, [2, -1]], "0.50"),
        ("MCF7 and HS27", real[["mix_1", "mix_2"]], "One pair", real[["MCF7", "HS27"]], "0.51, 0.72"),
    ):
        result = emtscope.mixture(samples, references=ends).table
        found = ", ".join(f"{share:.2f}" for share in result["f_m"].dropna()) or "withheld"
        rows.append([label, name, truth, "; ".join(result["verdict"].unique()), found])
    return table_of(["Mixtures", "References", "True share of M", "Verdicts", "Found"], rows)


def page() -> str:
    lines = Lines(DATA)
    measured, simulated = held_out(lines), simulated_mixtures(emtscope.simulate("emt26"))
    physical = emtscope.mixture(DATA / "cells" / "three_line_mixture_counts.tsv.gz").table["f_m"].item()

    def claim(what: str, *names: str) -> list[object]:
        return [f"Mean error of the fractions, {what}", f"{error(*(measured[name][2] for name in names))} points"]

    claims = [
        claim("RNA-seq of held-out cell lines", *TRAINING),
        claim("summed single cells of luminal lines and HS578T", "breast"),
        claim("summed single cells of lung lines, of which one is partly mesenchymal", "lung"),
        claim("breast lines of another study", "breast_lines"),
        ["A physical mixture with 10% fibroblasts (Dong et al. 2021) reads", f"{physical:.0%} mesenchymal"],
        ["Mean error on arrays, where fractions are withheld", f"{error(measured['nci60_u133a'][0])} points"],
        ["Largest mean error on the simulated mixtures of Jia et al. 2019", f"{max(r[1] for r in simulated)} points"],
    ]
    of_states = ["Mixture", "Mean error on its own curve, points", "With all three free", "Mixed linearly, own curve"]
    return f"""# Mixtures

{table_of(["Claim", "Result"], claims)}
## Real cell lines

An epithelial and a mesenchymal line were mixed in silico at 10 to 90%. The markers, their means and the regression
were fitted anew without both lines. The methods were chosen among about fifty variants on the Human Protein Atlas and
the NCI-60, so expect somewhat larger errors on other data. RNA-seq gets the regression's fractions, and the bias is
theirs; on arrays the curve does no worse. The breast lines in counts are the one set on which the regression does
clearly worse. Their bias toward E comes from the correction for gene length, which is there so that the counts and
the TPM of a sample give one result.

{fractions(measured)}

A breast line's sum is of only 30 cells, so many of those mixtures lie beyond the threshold, and `mixture` would give
them no fraction; the errors count them all. No lung line is plainly epithelial. HCC827 and H2228 stand in, and H2228
has as much VIM as the mesenchymal line, so its "true" fractions are too low. The physical mixture is of MDA-MB-468,
MCF7 and fibroblasts at 6:3:1. It lacks two of the regression's markers, and 5% is the least that a possible mixture
can read.

Hybrid lines are those that the EMT metric calls E/M, or whose NCI-60 label is E/M; both are model-labelled. The other
lines include blood cancers and melanomas, which are like neither reference.

{verdicts(lines)}

## The samples' own ends as references

A549 (GSE17708) is mixed in silico, untreated with 72 hours of TGF-beta. MCF7 and HS27 (Wang et al. 2015) were mixed
physically; their shares are model-labelled, from probes specific to one line. For one pair of NCI-60 lines with
references from the other platform, the mean error is {100 * constants()["held_out"]["same lines"]["error"]:.1f}
points.

{own_references()}

## Simulated states

Jia et al. 2019 mixed simulated states in five ratios, with three replicates of 20,000 states each, and give errors of
0.04 to 1.37 points. The test is circular there and here, since mixtures and signatures share their states.

{table_of(of_states, simulated)}"""


if __name__ == "__main__":
    print(page())
