"""The figures and tables of the states of cells."""

import pandas as pd

from emtscope.cells import figures
from emtscope.cells.states import TAN_SHARE, CellStates
from emtscope.core.wording import shorten
from emtscope.report.parts import Picture, Section, Table, panel

_MOST_SECTIONS = 6
_MAPPED = {"cells": ["call", "position"], "spots": ["e_axis", "m_axis", "leukocyte_axis"], "panel": [TAN_SHARE]}


def states_section(states: CellStates) -> Section:
    """Show the shares by sample, the E-M plane, and the user's own map."""
    pictures, tables, several = [], [], states.samples.nunique() > 1
    if states.kind == "cells" and (n := states.verdicts["verdict"].count()):
        caption = "The estimated shares of E, hybrid (E/M) and M cells in each sample, with its verdict."
        size = (3.6, min(0.3 + 0.2 * n, 6) if n <= figures.MOST_NAMED else 3)
        pictures.append(Picture("shares_by_sample", caption, [panel(figures.shares_by_sample, states)], size))
        tables.append(Table("Shares and verdict of each sample.", states.verdicts.reset_index(), "mixture.tsv"))
    if states.table["e_axis"].count():
        caption = "The E-M plane. Each axis is the number of its 30 genes that are seen among 1,000 molecules."
        caption += " Dotted lines enclose the hybrids." * (states.kind == "cells")
        pictures.append(Picture("cell_plane", caption, [panel(figures.cell_plane, states)], (3.3, 3.3)))
        pictures += [planes_picture(states, states.samples, "planes_by_sample")] if several else []
    return Section(
        f"EMT in {'spots' if states.kind == 'spots' else 'single cells'}", [], pictures + _maps(states), tables
    )


def planes_picture(states: CellStates, by: pd.Series, name: str) -> Picture:
    """Give the E-M plane of each category."""
    rows, columns = figures.grid(n := by.nunique())
    caption = f"The E-M plane by '{shorten(by.name)}'."
    caption += f" The first {rows * columns} of {n:,} are shown." * (n > rows * columns)
    side = 1.9 if columns <= 3 else 6.4 / columns
    return Picture(name, caption, [panel(figures.cell_plane, states, by=by)], (side * columns, side * rows))


def _maps(states: CellStates) -> list[Picture]:
    if (embedding := figures.usual_embedding(states)) is None:
        return []
    names = states.samples.cat.remove_unused_categories().cat.categories
    apart = embedding == "spatial" and len(names) > 1
    pictures = []
    for number, sample in enumerate(names[:_MOST_SECTIONS] if apart else [None], 1):
        where = f"the section {shorten(sample)} ({number} of {len(names)})" if apart else "the tissue section"
        where = where if embedding == "spatial" else f"the input's embedding '{shorten(embedding)}'"
        caption = f"{'Calls and positions' if states.kind == 'cells' else 'Scores'} on {where}."
        panels = [panel(figures.cell_map, states, colour, sample=sample) for colour in _MAPPED[states.kind]]
        side = 2.9 if len(panels) < 3 else 2.2
        pictures.append(Picture("cell_map" if number == 1 else f"cell_map_{number}", caption, panels, (side, side)))
    return pictures
