"""What an analysis of mixtures reports."""

from typing import TYPE_CHECKING

import pandas as pd

from emtscope.circuits.steady.report import JIA
from emtscope.core.wording import count, listing
from emtscope.mixtures.result import GREATEST_ERROR, MIXTURE, OFF_CURVE, UNLIKE, VERDICTS, Mixture
from emtscope.report.parts import Finding, Report

if TYPE_CHECKING:
    from emtscope.report.parts import Section


_SHARES = (
    "They divide the E and M part of a sample's RNA; other cells, such as immune ones, go unseen. Cells more "
    "mesenchymal than the reference, as fibroblasts are, get too large a share."
)


def mixture_part(mixture: Mixture, hybrid: pd.Series | None = None) -> Report:
    """Give the verdicts; ``hybrid`` marks the samples that the EMT metric calls E/M."""
    table, verdicts = mixture.table, mixture.table["verdict"]
    findings = [
        Finding(
            f"Hybrid or mixture, of {count(len(table), 'sample')}: {_counted(verdicts)}.",
            "A sample near the curve could be a mixture of E and M cells, which is no proof that it is. One off the "
            "curve lies between the references, as hybrid cells would, and is no mixture of those two. Known mixtures "
            f"seldom lie beyond the threshold ({mixture.threshold:.2f}).",
        )
    ]
    if hybrid is not None and (called := verdicts[hybrid.to_numpy()].dropna()).size:
        off = called.index[called == OFF_CURVE]
        between = f" Off the curve, as hybrid cells would be: {listing(off)}." * bool(len(off))
        findings.append(Finding(f"Of the {count(len(called), 'sample')} called E/M: {_counted(called)}.{between}"))
    if (verdicts == UNLIKE).any():
        findings.append(
            Finding(
                f"A sample that is {UNLIKE} may be hybrid, a mixture of other cells, or neither. To test it as a "
                "mixture, give its own two ends to 'emtscope mixture' with --references."
            )
        )
    accuracy = f"{100 * mixture.error:.1f} points off on average for {mixture.tested_on}"
    if mixture.error >= GREATEST_ERROR:
        findings.append(
            Finding(
                f"Fractions are withheld: they are {accuracy}.",
                "Your own --references may do better.",
            )
        )
    elif mixture.simulated or (verdicts == MIXTURE).any():
        findings.append(Finding(f"Fractions are {accuracy}.", "" if mixture.simulated else _SHARES))
    method = (
        "Samples were projected on mixtures of mean signatures in the plane of CLDN7 and VIM/CDH1 (Jia et al. 2019)"
        if mixture.simulated
        else "In an extension of Jia et al. 2019 by emtscope, samples were rank-calibrated and compared, by mean "
        "absolute difference of log2 levels, with linear mixtures of two references; fractions are shares of RNA"
    )
    record = {"mixture": {"references": mixture.references, "threshold": mixture.threshold, "error": mixture.error}}
    methods = [f"{method}. The references were {mixture.references}."]
    return Report(
        {"mixture": table.reset_index()}, findings, lambda: _sections(mixture), methods, [JIA], mixture.notes, record
    )


def _counted(verdicts: pd.Series) -> str:
    told = [f"{total:,} {verdict}" for verdict in VERDICTS if (total := (verdicts == verdict).sum())]
    return "; ".join(told + ([f"{verdicts.isna().sum():,} without a verdict"] if verdicts.isna().any() else []))


def _sections(mixture: Mixture) -> "list[Section]":
    from emtscope.mixtures import figures
    from emtscope.mixtures.figures import MOST_NAMED
    from emtscope.report.parts import Picture, Section, Table, panel

    caption = "Samples beside the curve of E-M mixtures, marked at every tenth. " + (
        "Grey curves mix in hybrid II."
        if mixture.simulated
        else "Distance is measured gene by gene, so a sample can be far from the curve although its means lie on it."
    )
    placed = mixture.table["verdict"].count()
    pictures = [Picture("mixture_curve", caption, [panel(figures.mixture_curve, mixture)], (3.8, 3.2))]
    if placed:
        size = (3.8, 0.2 + 0.17 * placed if placed <= MOST_NAMED else 2.2)
        caption = "Distances from the curve."
        pictures.append(Picture("mixture_distances", caption, [panel(figures.mixture_distances, mixture)], size))
    table = mixture.table.drop(columns=["x", "y"]).dropna(axis=1, how="all").fillna({"note": ""}).reset_index()
    return [Section("Hybrid or mixture", (), pictures, [Table("Each sample.", table, "mixture.tsv")])]
