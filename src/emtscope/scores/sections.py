"""The figures and tables of EMT scores."""

from collections.abc import Sequence
from itertools import combinations

from emtscope.report.parts import Picture, Section, Table, panel
from emtscope.scores import figures
from emtscope.scores.score import LABELS, Scores

_FIRMNESS = (
    "A call is firm if its probability is 0.8 or more and it survives a calibration error of one log2 unit; "
    "borderline if its probability is under 0.6 or half a unit changes it; otherwise moderate."
)


def scores_section(scores: Scores, shown: Sequence[str]) -> Section:
    """Show the spectrum, the predictor plane, and how the ``shown`` scores agree."""
    shown = [name for name in shown if scores.table[name].count()]
    pictures = []
    if "mu" in shown:
        pictures.append(
            Picture(
                "spectrum",
                "The EMT spectrum: histogram and density of mu. Dotted lines divide the classes.",
                [panel(figures.spectrum, scores)],
                (5.2, 2.8),
            )
        )
        if scores.model is None:
            pictures.append(
                Picture(
                    "predictor_plane",
                    "Samples by their calibrated predictors, over the region of each class. The dashed box is the "
                    "range of the NCI-60 training lines.",
                    [panel(figures.predictor_plane, scores)],
                    (4.8, 3.4),
                )
            )
    elif shown:
        panels = [panel(figures.spectrum, scores, score=name) for name in shown]
        pictures.append(
            Picture("spectrum", "The EMT spectrum: histogram and density of each score.", panels, (3.0, 2.4))
        )
    if pairs := [pair for pair in combinations(shown, 2) if len(scores.table[list(pair)].dropna()) > 2]:
        caption = "Agreement of the scores. 76GS runs the other way, so it agrees when it correlates negatively."
        pictures.append(
            Picture("agreement", caption, [panel(figures.agreement, scores, *pair) for pair in pairs], (2.2, 2.2))
        )
    table = scores.table[["call", "firmness", *LABELS, "note"]].dropna(axis=1, how="all").reset_index()
    return Section(
        "EMT scores",
        [_FIRMNESS] if "mu" in shown else [],
        pictures,
        [
            Table("Scores of each sample.", table, "scores.tsv"),
            Table("Genes found for each score.", scores.coverage.fillna(""), "coverage.tsv"),
        ],
    )
