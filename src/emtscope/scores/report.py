"""EMT scores in words and tables."""

from collections.abc import Sequence

import pandas as pd

from emtscope.cohort.model import LENGTH_BIASED, RAW_COUNTS
from emtscope.core.wording import count, number, shorten
from emtscope.report.inputs import GENES
from emtscope.report.parts import Finding, Report, Section
from emtscope.scores.ks import LISTS
from emtscope.scores.mu.model import CLASSES, PREDICTORS
from emtscope.scores.score import LABELS, Scores

_CALIBRATIONS = {
    "rank": "rank calibration (emtscope's extension)",
    "offset": "the paper's offset calibration",
    "none": "no calibration, which suits only values on the training scale",
}


def score_findings(scores: Scores, noun: str | None = None) -> list[Finding]:
    """Describe the calls and their firmness, then the scores that are missing."""
    table, noun = scores.table, noun or scores.facts.observation
    findings = [_calls(scores, noun)] if table["call"].count() else []
    if table["mu"].count():
        findings.append(_clipping(scores, noun))
    else:
        findings += [
            Finding(f"{LABELS[name]} {_spread(table[name])}.") for name in scores.available if table[name].count()
        ]
    for name, label in LABELS.items():
        gaps = table[name].isna()
        if name in scores.unavailable:
            findings.append(Finding(f"{label} is not available: {scores.unavailable[name]}."))
        elif gaps.any():
            reason = table.loc[gaps, "note"].iloc[0].partition(f"{name}: ")[2]
            reason = min((reason.partition(f"; {other}: ")[0] for other in LABELS), key=len)
            findings.append(
                Finding(
                    f"{label} is withheld for {count(gaps.sum(), noun)}, such as {shorten(gaps.idxmax())}: {reason}."
                )
            )
    return findings


def _calls(scores: Scores, noun: str) -> Finding:
    table, details = scores.table, scores.calibration
    tally = ", ".join(f"{(table['call'] == name).sum():,} {name}" for name in CLASSES)
    calibration = _CALIBRATIONS[details["name"]]
    if "offset" in details:
        calibration += (
            f" ({details['offset']:.2f} subtracted, from {len(details['normalizers'])} normalizers against "
            f"{details['reference']})"
        )
    by = "" if scores.model is None else f" by the trained model {shorten(scores.model.name)}"
    headline = f"Calls for {count(table['call'].count(), noun)}{by}: {tally}, under {calibration}."
    if not table["mu"].count():
        return Finding(headline)
    firmness = ", ".join(f"{n:,} {name}" for name, n in table["firmness"].value_counts().items())
    scale = "From 0 (epithelial, E) through 1 (hybrid, E/M) to 2 (mesenchymal, M)"
    return Finding(f"{headline} Firmness: {firmness}.", f"{scale}, mu {_spread(table['mu'])}.")


def _clipping(scores: Scores, noun: str) -> Finding:
    clipped = scores.table["clipped"].dropna().str.get_dummies(",").mean()
    genes = PREDICTORS if scores.model is None else scores.model.gene_names
    shares = {gene: clipped.get(gene, 0) for gene in genes}
    told = ", ".join(f"{gene} in {share:.{0 if share in (0, 1) else 1}%}" for gene, share in shares.items())
    if scores.calibration["name"] == "rank":
        detail = "A gene at an end of the training range no longer moves mu."
        return Finding(f"Clipped predictors: {told} of {noun}s.", detail)
    return Finding(f"Predictors outside the training range: {told} of {noun}s.", "There mu is an extrapolation.")


def _spread(values: pd.Series) -> str:
    if values.count() == 1:
        return f"is {number(values.max())}"
    return f"runs from {number(values.min())} to {number(values.max())} (median {number(values.median())})"


def scoring(scores: Scores) -> str:
    """Describe the scores that were computed."""
    details = scores.calibration
    calibration = {
        "rank": "after rank calibration, an extension by emtscope that maps each gene's rank among "
        f"{details.get('reference_genes', 0):,} reference genes of the same sample onto the training range",
        "offset": f"after subtracting one offset ({details.get('offset', 0):.3f}) estimated from "
        f"{', '.join(details.get('normalizers', []))} against {details.get('reference')}, withholding samples over "
        "five-fold outside the training range",
        "none": "on log2 values without calibration",
    }[details["name"]]
    source = "CLDN7 and VIM/CDH1"
    if scores.model is not None:
        source = f"a model of {scores.model.name}, trained on {sum(scores.model.class_sizes):,} samples,"
    found = scores.coverage.set_index("list")
    used = {name: f"{row.found} of {row.genes}" for name, row in found.iterrows()}
    cohort = count(scores.table["gs76"][scores.baseline].count(), scores.facts.observation)
    cohort += "" if scores.baseline.all() else " that are not normal tissue"
    sentences = {
        "mu": f"The EMT metric mu (George et al. 2017) was computed from {source} {calibration}; the call is "
        "the most probable class.",
        "gs76": f"The 76GS score (Byers et al. 2013; Guo et al. 2019) sums the log2 expression of {used['76GS']} "
        f"genes, weighted by their correlation with CDH1. Its weights and its centre come from the {cohort}.",
    }
    said = [words for name, words in sentences.items() if name in scores.available]
    if lists := [label for name, (label, *_) in LISTS.items() if name in scores.available]:
        genes = "; ".join(
            f"{label.removeprefix('KS ')} list, {used[f'{label} epithelial']} and {used[f'{label} mesenchymal']}"
            for label in lists
        )
        said.append(
            "The KS score (Tan et al. 2014) compares the distributions of epithelial and mesenchymal genes within each "
            f"sample (genes found: {genes})."
        )
    return " ".join([*_conversion(scores), *said])


def _conversion(scores: Scores) -> list[str]:
    if scores.units == scores.facts.units:
        return ["Counts were scaled for depth."] * (scores.units in RAW_COUNTS and "gs76" in scores.available)
    older = scores.calibration.get("units") in LENGTH_BIASED
    return [scores.facts.notes[-1], *["The trained model took them unconverted, as in its training."] * older]


def score_tables(scores: "Scores") -> dict[str, pd.DataFrame]:
    """Give the scores and the genes behind them."""
    return {"scores": scores.table.reset_index(), "coverage": scores.coverage}


def scores_part(scores: Scores, shown: Sequence[str]) -> Report:
    """Give all scores, with figures of the ``shown`` ones."""

    def sections() -> list[Section]:
        from emtscope.scores.sections import scores_section

        return [scores_section(scores, shown)]

    used, record = [GENES, scoring(scores)], {"calibration": scores.calibration}
    return Report(score_tables(scores), score_findings(scores), sections, used, record=record)
