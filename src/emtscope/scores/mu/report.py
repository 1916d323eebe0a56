"""What a report says of mu, by a trained model or, if that is None, the published one."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from emtscope.core.wording import all_of, count, shorten
from emtscope.report.parts import Finding, Picture, Section, panel
from emtscope.scores.citations import GEORGE_2017
from emtscope.scores.method import Scored, spread
from emtscope.scores.mu.model import CLASSES, PREDICTORS
from emtscope.scores.mu.trained import TrainedModel

_CALIBRATIONS = {
    "rank": "rank calibration (emtscope's extension)",
    "offset": "the paper's offset calibration",
    "none": "no calibration, which suits only values on the training scale",
}
_QUESTION = "Are the whole samples epithelial, hybrid or mesenchymal?"
_FIRMNESS = (
    "A call is firm if its probability is 0.8 or more and it survives a calibration error of one log2 unit; "
    "borderline if its probability is under 0.6 or half a unit changes it; otherwise moderate."
)


def findings(model: TrainedModel | None, table: pd.DataFrame, scored: Scored, noun: str) -> list[Finding]:
    """Describe the calls and their firmness, and how often a predictor is at the end of its range."""
    if not table["call"].count():
        return []
    named = zip(CLASSES, ("epithelial", "hybrid", "mesenchymal"), strict=True)
    tally = all_of([f"{(table['call'] == name).sum():,} {word} ({name})" for name, word in named])
    by = "mu" if model is None else f"the trained model {shorten(model.name)}"
    calls = f"Of {count(table['call'].count(), noun)}, {by} calls {tally}."
    details = [
        "It reads all the cells of a sample together, so it cannot distinguish EMT from stroma or from a mixture of "
        "cells.",
        f"The calls are under {_calibration(scored.details)}.",
    ]
    if not table["mu"].count():
        return [Finding(calls, " ".join(details), _QUESTION)]
    firmness = ", ".join(f"{n:,} {name}" for name, n in table["firmness"].value_counts().items())
    details += [f"Firmness: {firmness}.", f"From 0 (E) through 1 (E/M) to 2 (M), mu {spread(table['mu'])}."]
    called = Finding(calls, " ".join(details), _QUESTION, "spectrum" if len(table) > 1 else "predictor_plane")

    clipped = table["clipped"].dropna().str.get_dummies(",").mean()
    shares = {gene: clipped.get(gene, 0) for gene in (PREDICTORS if model is None else model.gene_names)}
    told = ", ".join(f"{gene} in {share:.{0 if share in (0, 1) else 1}%}" for gene, share in shares.items())
    if scored.details["name"] == "rank":
        subject, detail = (
            "Clipped predictors",
            "Values beyond the training range are clipped, so they do not change mu further.",
        )
    else:
        subject, detail = "Predictors outside the training range", "There mu is an extrapolation."
    return [called, Finding(f"{subject}: {told} of {noun}s.", detail)]


def _calibration(details: Mapping[str, Any]) -> str:
    told = _CALIBRATIONS[details["name"]]
    if "offset" not in details:
        return told
    normalizers = len(details["normalizers"])
    return f"{told} ({details['offset']:.2f} subtracted, from {normalizers} normalizers against {details['reference']})"


def methods_text(model: TrainedModel | None, scored: Scored) -> list[str]:
    """Name the model and its calibration."""
    details, source = scored.details, "CLDN7 and VIM/CDH1"
    if model is not None:
        source = f"a model of {model.name}, trained on {sum(model.class_sizes):,} samples,"
    if details["name"] == "rank":
        calibrated = (
            "after rank calibration, an extension by emtscope that maps each gene's rank among "
            f"{details['reference_genes']:,} reference genes of the same sample onto the training range"
        )
    elif details["name"] == "offset":
        calibrated = (
            f"after subtracting one offset ({details['offset']:.3f}) estimated from {', '.join(details['normalizers'])}"
            f" against {details['reference']}, withholding samples over five-fold outside the training range"
        )
    else:
        calibrated = "on log2 values without calibration"
    return [
        "The trained model took them unconverted, as in its training." * ("unconverted" in details),
        f"The EMT metric mu ({GEORGE_2017}) was computed from {source} {calibrated}; the call is the most probable "
        "class.",
    ]


def section(model: TrainedModel | None, table: pd.DataFrame) -> Section:
    """Explain firmness, and show the plane of the published model's predictors."""
    from emtscope.scores.mu.plane import samples_in_plane

    caption = (
        "Samples by their calibrated predictors, over the region of each class. The dashed box is the range of the "
        "NCI-60 training lines."
    )
    plane = Picture("predictor_plane", caption, [panel(samples_in_plane, table)], (4.8, 3.4))
    return Section("mu", [_FIRMNESS], [plane] if model is None else [])
