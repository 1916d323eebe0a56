"""What an analysis of mixtures reports."""

import pandas as pd

from emtscope.circuits.citations import JIA_2019
from emtscope.core.citations import Cited
from emtscope.core.spelling import either, option
from emtscope.core.wording import capital, count, listing, shorten
from emtscope.mixtures.result import GREATEST_ERROR, MIXTURE, OFF_CURVE, UNLIKE, VERDICTS, Mixture
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_SHARES = (
    "They divide the E and M part of a sample's RNA; other cells, such as immune ones, go unseen. Cells more "
    "mesenchymal than the reference, as fibroblasts are, get too large a share."
)


def mixture_report(mixture: Mixture) -> Report:
    """Give the verdicts, and how far the fractions can be trusted."""
    method = (
        f"Samples were projected on mixtures of mean signatures in the plane of CLDN7 and VIM/CDH1 ({JIA_2019})"
        if mixture.simulated
        else f"In an extension of {JIA_2019} by emtscope, samples were rank-calibrated and compared, by mean "
        "absolute difference of log2 levels, with linear mixtures of two references; fractions are shares of RNA"
    )
    regression = (
        "Fractions came from a ridge regression on ten epithelial and ten mesenchymal markers, fitted to in-silico "
        "mixtures of those lines."
    )
    measured = {"references": mixture.references, "threshold": mixture.threshold, "error": mixture.error}
    return Report(
        {"mixture": mixture.table.reset_index()},
        _findings(mixture),
        lambda: _sections(mixture),
        [Cited(f"{method}. The references were {mixture.references}.", JIA_2019), *[regression] * mixture.regressed],
        record={"mixture": measured} | ({"seed": mixture.seed} if mixture.simulated else {}),
    )


def _findings(mixture: Mixture) -> list[Finding]:
    verdicts = mixture.table["verdict"]
    findings = [
        Finding(
            _overall(verdicts),
            "A sample near the curve could be a mixture of E and M cells, which is no proof that it is. One off the "
            "curve lies between the references, as hybrid cells would, and is no mixture of those two. Known mixtures "
            f"seldom lie beyond the threshold ({mixture.threshold:.2f}).",
            "Could the samples be mixtures of E and M cells?",
            "mixture_curve",
        )
    ]
    if (called := verdicts[verdicts.index.isin(mixture.called_hybrid)].dropna()).size:
        findings.append(Finding(f"Of the {count(len(called), 'sample')} called E/M: {_counted(called)}."))
    if len(off := verdicts.index[verdicts == OFF_CURVE]):
        told = f"{listing(off)} lie{'s' * (len(off) == 1)} between E and M, but too far from every mixture of them."
        findings.append(Finding(told, "", "Which could hold hybrid cells?", "mixture_distances"))
    if (verdicts == UNLIKE).any():
        function = either("'emtscope mixture'", "mixture()")
        findings.append(
            Finding(
                f"A sample that is {UNLIKE} may be hybrid, a mixture of other cells, or neither. To test it as a "
                f"mixture, give its own two ends to {function} with {option('references')}."
            )
        )
    return findings + _proportions(mixture)


def _overall(verdicts: pd.Series) -> str:
    if verdicts.nunique(dropna=False) > 1 or not verdicts.count():
        return f"Of {count(len(verdicts), 'sample')}: {_counted(verdicts)}."
    told = f"{f'all {len(verdicts):,} samples are' if len(verdicts) > 1 else 'the sample is'} {verdicts.iloc[0]}."
    return f"That cannot be told: {told}" if verdicts.iloc[0] == UNLIKE else capital(told)


def _proportions(mixture: Mixture) -> list[Finding]:
    table, question = mixture.table, "In what proportions?"
    accuracy = f"{100 * mixture.error:.1f} points off on average for {mixture.tested_on}"
    given = table["f_m"].notna() if mixture.simulated else table["verdict"] == MIXTURE
    if mixture.error >= GREATEST_ERROR:
        better = f"Your own {option('references')} may do better." * (not mixture.simulated)
        return [Finding(f"Fractions are withheld: they are {accuracy}.", better, question * bool(given.any()))]
    if not given.any():
        return []

    def reach(column: str) -> str:
        return " to ".join(dict.fromkeys(f"{share:.0%}" for share in table.loc[given, column].agg(["min", "max"])))

    if mixture.simulated:
        told = f"E states make {reach('f_e')}, hybrid ones {reach('f_hybrid')} and M states {reach('f_m')}"
        return [Finding(f"{told}; fractions are {accuracy}.", "", question)]
    which = f"the {given.sum():,} possible mixtures" if given.sum() > 1 else shorten(table.index[given][0])
    return [
        Finding(f"In {which}, {reach('f_m')} of the RNA is mesenchymal; fractions are {accuracy}.", _SHARES, question)
    ]


def _counted(verdicts: pd.Series) -> str:
    told = [f"{total:,} {verdict}" for verdict in VERDICTS if (total := (verdicts == verdict).sum())]
    return "; ".join(told + ([f"{verdicts.isna().sum():,} without a verdict"] if verdicts.isna().any() else []))


def _sections(mixture: Mixture) -> list[Section]:
    from emtscope.mixtures import figures

    caption = "Samples beside the curve of E-M mixtures, marked at every tenth. " + (
        "Grey curves mix in hybrid II."
        if mixture.simulated
        else "Distance is measured gene by gene, so a sample can be far from the curve although its means lie on it."
    )
    placed = mixture.table["verdict"].count()
    pictures = [Picture("mixture_curve", caption, [panel(figures.mixture_curve, mixture)], (3.8, 3.2))]
    if placed:
        size = (3.8, 0.2 + 0.17 * placed if placed <= figures.MOST_NAMED else 2.2)
        caption = "Distances from the curve."
        pictures.append(Picture("mixture_distances", caption, [panel(figures.mixture_distances, mixture)], size))
    table = mixture.table.drop(columns=["x", "y"]).dropna(axis=1, how="all").fillna({"note": ""}).reset_index()
    return [Section("Hybrid or mixture", (), pictures, [Table("Each sample.", table, "mixture.tsv")])]
