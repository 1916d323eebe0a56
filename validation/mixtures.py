"""Mixtures beside Jia et al. 2019 and known proportions."""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.circuits.steady.mixing import COMPONENTS, PAPER_MIXTURES
from emtscope.mixtures.curve import TRIAL_FRACTIONS, constants
from emtscope.mixtures.result import OFF_CURVE, UNLIKE

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT / "scripts")]
from refit_mixture import Lines  # noqa: E402

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", ROOT.parent / "shared" / "data"))


def simulated_mixtures(ensemble: object) -> None:
    print("# Mixtures\n")
    print(
        "The paper's mixtures of simulated states (five ratios, three replicates, 20,000 states each), whose errors "
        "it gives as 0.04 to 1.37 points. The test is circular there and here, since mixtures and signatures share "
        "their states.\n"
    )
    print(
        "| Mixture | Mean error on its own curve, points | With all three free | Mixed linearly, own curve "
        "|\n|---|---|---|---|"
    )
    for kind, designs in PAPER_MIXTURES.items():
        errors = []
        for components, mixing in ((kind, "log"), ("all", "log"), (kind, "linear")):
            levels = pd.DataFrame({
                i: emtscope.mix_states(ensemble, dict(zip(COMPONENTS, design, strict=True)), mixing=mixing, seed=i)
                for i, design in enumerate(designs * 3)
            })  # fmt: skip
            table = emtscope.mixture_of_states(
                levels, ensemble, components=components, mixing=mixing, cells=20_000
            ).table
            errors.append(f"{100 * np.abs(table.iloc[:, :3] - np.array(designs * 3)).max(axis=1).mean():.2f}")
        print(f"| {kind} | {' | '.join(errors)} |")


def real_mixtures() -> None:
    lines, limits = Lines(DATA), constants()["held_out"]["built-in"]
    breast = [(e, m) for e in ("BT20", "BT474", "ZR751", "MDAMB468", "HCC1937") for m in ("SUM1315", "MDAMB231")]
    print(
        "\nReal cell lines, mixed in silico at 10 to 90%, against the built-in references refitted without both "
        "lines. The method (one of about twenty variants of panel size, loss and training lines) was chosen on these "
        "same data, so expect somewhat larger errors on others. Hybrid lines are those that the EMT metric calls "
        "E/M, or whose NCI-60 label is E/M; both are model-labelled. The other lines include blood cancers and "
        "melanomas, which are like neither reference.\n"
    )
    print(
        "| Lines | Mixtures | Mean error; bias toward M, points | Mixtures beyond the threshold | Hybrid lines: off "
        "the curve; unlike both | Other lines: the same |\n|---|---|---|---|---|---|"
    )
    for name, label in {
        "hpa_cell_lines": "Human Protein Atlas, TPM",
        "nci60_rnaseq": "NCI-60, RNA-seq",
        "breast_lines": "Breast lines, counts (not in the fit)",
        "nci60_u133a": "NCI-60, arrays (fractions withheld)",
    }.items():
        found, distance = lines.held_out(name, breast if name == "breast_lines" else lines.pairs(name))
        threshold = limits["arrays" if "u133a" in name else "RNA-seq"]["threshold"]
        labels = lines.labels.loc[name]
        hybrid = labels.index[labels["nci60_label" if "nci60" in name else "call"] == "E/M"]
        verdict = emtscope.mixture(lines.cohorts[name]).table["verdict"]
        far = (
            f"{(own == OFF_CURVE).sum()}; {(own == UNLIKE).sum()} of {len(own)}"
            for own in (verdict[hybrid], verdict.drop(hybrid))
        )
        print(
            f"| {label} | {found.size:,} | {100 * np.abs(found - TRIAL_FRACTIONS).mean():.1f}; "
            f"{100 * (found - TRIAL_FRACTIONS).mean():+.1f} | {(distance > threshold).mean():.0%} | {' | '.join(far)} |"
        )


def own_references() -> None:
    logged = pd.read_csv(DATA / "emt-metric" / "gse17708_log10.tsv.gz", sep="\t", index_col=0)
    mixes = pd.DataFrame({i: np.log10((10 ** logged.iloc[:, i] + 10 ** logged.iloc[:, i - 3]) / 2) for i in range(3)})
    real = pd.read_csv(DATA / "cells" / "mcf7_hs27_mixtures.tsv.gz", sep="\t", index_col=0).groupby("symbol").max()
    print(
        "\nWith the samples' own ends as references. A549 (GSE17708) is mixed in silico, untreated with 72 hours of "
        "TGF-beta. MCF7 and HS27 (Wang et al. 2015) were mixed physically; their shares are model-labelled, from "
        "probes specific to one line. For one pair of NCI-60 lines with references from the other platform, the mean "
        f"error is {100 * constants()['held_out']['same lines']['error']:.1f} points.\n"
    )
    print("| Mixtures | References | True share of M | Verdicts | Found |\n|---|---|---|---|---|")
    for label, samples, name, ends, truth in (
        ("A549", mixes, "Built in", None, "0.50"),
        ("A549", mixes, "Its triplicates", logged.iloc[:, [0, 1, 2, -3, -2, -1]], "0.50"),
        ("A549", mixes, "One pair", logged.iloc[:, [2, -1]], "0.50"),
        ("MCF7 and HS27", real[["mix_1", "mix_2"]], "One pair", real[["MCF7", "HS27"]], "0.51, 0.72"),
    ):
        table = emtscope.mixture(samples, references=ends).table
        found = ", ".join(f"{share:.2f}" for share in table["f_m"].dropna()) or "withheld"
        print(f"| {label} | {name} | {truth} | {'; '.join(table['verdict'].unique())} | {found} |")


if __name__ == "__main__":
    simulated_mixtures(emtscope.simulate("emt26"))
    real_mixtures()
    own_references()
