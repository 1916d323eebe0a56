"""The figures and tables of EMT scores."""

from itertools import combinations

import pandas as pd

from emtscope.cells.sections import planes_picture
from emtscope.clinical.patients import normal_tissue
from emtscope.report.parts import Picture, Section, Table, panel
from emtscope.scores import figures
from emtscope.scores.cancer.spread import CANCER_EMT
from emtscope.scores.marks import COLOUR, mark
from emtscope.scores.method import ScoreMethod
from emtscope.scores.of_cells import CELL_SCORES
from emtscope.scores.score import Scores

_MOST_PAIRED, _MOST_PANELS = 3, 4


def scores_section(scores: Scores) -> Section:
    """Show the spectrum of the main scores, the figures that any has of its own, and how they agree."""
    table = scores.marked()
    shown = [scores.methods[name] for name in scores.main if table[name].count()]
    if "position" in scores.main:
        # The E-M plane shows its parts, and the position of a spot is no state.
        shown = [method for method in shown if method.name not in CELL_SCORES or method.class_borders]
    own = [
        method.section(_tumours(table, scores) if method.of_cancer_cells else table)
        for method in shown
        if method.section is not None
    ]
    pictures = [picture for section in own for picture in section.pictures]
    states, by = scores.cells, mark(table, COLOUR)
    if (
        states
        and by is not None
        and by.dtype.kind not in "fiu"
        and len(by) == len(states.table)
        and "e_axis" in scores.main
    ):
        pictures.append(planes_picture(states, by, "planes_by_colour"))
    whole = [method for method in shown if not method.of_cancer_cells]
    if whole and len(table) > 1:
        pictures.append(_spectrum(scores, whole))
    pairs = [[first.name, second.name] for first, second in combinations(whole, 2)]
    # Of many scores, the first is set against each of the others.
    pairs = pairs if len(whole) <= _MOST_PAIRED else pairs[: len(whole) - 1][:_MOST_PANELS]
    pairs = [pair for pair in pairs if len(table[pair].dropna()) > 2]
    if panels := [panel(figures.agreement, scores, *pair, legend=pair == pairs[-1]) for pair in pairs]:
        caption = "Agreement of the scores of the whole sample." + "".join(
            f" {method.label} runs the other way, so it agrees when it correlates negatively."
            for method in whole[: _MOST_PANELS + 1]
            if method.direction < 0
        )
        pictures.append(Picture("agreement", caption, panels, (2.0, 2.0)))
    listed = table.filter(["call", "firmness", *scores.methods, "note"]).dropna(axis=1, how="all").reset_index()
    return Section(
        "EMT scores",
        [text for section in own for text in section.text],
        pictures,
        [
            Table(f"Scores of each {scores.facts.observation}.", listed, "scores.tsv"),
            Table("Genes found for each score.", scores.coverage.fillna(""), "coverage.tsv"),
        ],
    )


def _tumours(table: pd.DataFrame, scores: Scores) -> pd.DataFrame:
    normal = normal_tissue(scores.samples)
    return table if table[CANCER_EMT][~normal].count() == 0 else table[~normal]


def _spectrum(scores: Scores, methods: list[ScoreMethod]) -> Picture:
    caption = "The EMT spectrum: histogram and density of"
    if called := next((method for method in methods if method.class_borders), None):
        caption += f" {called.label}, coloured by class."
        return Picture("spectrum", caption, [panel(figures.spectrum, scores, score=called.name)], (5.2, 2.8))
    panels = [panel(figures.spectrum, scores, score=method.name) for method in methods]
    return Picture("spectrum", f"{caption} each score.", panels, (3.0, 2.4))
