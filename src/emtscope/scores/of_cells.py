"""The scores that single cells and spots get by default. ``cells/`` computes them all in one walk."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from emtscope.cells import panel
from emtscope.cells.calls import BORDERS, PROBABILITIES
from emtscope.cells.states import TAN_SHARE, CellStates, cell_states
from emtscope.cohort.model import Cells
from emtscope.cohort.molecules import PANEL_MOLECULES
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.genes.published import TAN_2014
from emtscope.scores.catalogue import score_named
from emtscope.scores.gene_lists import Members
from emtscope.scores.method import Needs, Scored, ScoreMethod, SharedScorer, first_remarks


def _told_by_states(*_: object) -> list[Any]:
    return []


_E_AXIS = ScoreMethod(
    name="e_axis",
    label="E axis",
    direction=-1,
    limits=(0, np.inf),
    gene_lists={"E axis": panel.EPITHELIAL},
    needs=Needs(uncentred=False, share_of_each_list=0),
    methods_text=_told_by_states,
    findings=_told_by_states,
)
_M_AXIS = replace(_E_AXIS, name="m_axis", label="M axis", direction=1, gene_lists={"M axis": panel.MESENCHYMAL})
_POSITION = replace(
    _M_AXIS,
    name="position",
    label="Position",
    limits=(0, 1),
    gene_lists=panel.AXES,
    columns=["call", *PROBABILITIES],
    detail_columns=["leukocyte_axis", "depth"],
)
CELL_SCORES = ["position", "e_axis", "m_axis", TAN_SHARE]
"""In the order in which they lead a report."""


def cell_methods(
    cells: Cells, further: Sequence[ScoreMethod], by: Sequence[str], *, doublets: bool
) -> dict[str, ScoreMethod]:
    """Declare the scores of these cells, whose ``details`` then hold the ``states``, and the ``further`` ones."""
    prepare = partial(_states, by=by, doublets=doublets)
    position = replace(_POSITION, class_borders=() if cells.facts.spots else BORDERS)
    # The published score comes from the same walk.
    tan = score_named(TAN_SHARE)
    needs = tan.needs._replace(uncentred=False)
    tan = replace(tan, label="M share of Tan's genes", on_request=False, limits=(0, 1), needs=needs)
    tan = replace(tan, findings=_told_by_states, methods_text=_tan_text)
    methods = {
        method.name: replace(method, shared=SharedScorer(prepare, partial(_scored, method)))
        for method in (_E_AXIS, _M_AXIS, position, tan)
    }
    for method in further:
        # One of bulk samples gets only the reason why it is missing: its calls would be taken for the cells'.
        of_bulk = replace(method, columns=(), detail_columns=(), findings=None)
        methods.setdefault(method.name, method if method.of_cells or method.shared else of_bulk)
    return methods


def _states(cells: Cells, _: Sequence[Members], *, by: Sequence[str], doublets: bool) -> CellStates | str:
    try:
        return cell_states(cells, by, doublets=doublets)
    except NotComputableError as error:
        others = f"; {option('scores', ['gs76', 'ks_tumour'])} needs no counts, but follows depth"
        return f"{error}{'' if cells.facts.centred else others}"


def _scored(method: ScoreMethod, states: CellStates | str, *_: Members) -> Scored:
    if isinstance(states, str):
        raise NotComputableError(states)
    if states.kind == "panel" and method.name != TAN_SHARE:
        raise NotComputableError(
            f"the data hold only selected genes; give all genes, or your own lists as {option('e_genes')} and "
            f"{option('m_genes')}"
        )
    values, depth = (states.table[name].to_numpy() for name in (method.name, "depth"))
    reasons: dict[str, np.ndarray | bool] = {
        "the values give no counts back": np.isnan(depth),
        f"under {states.least_depth} molecules": depth < states.least_depth,
        "none of its genes is seen": np.isnan(values),
    }
    further = [*method.columns, *method.detail_columns]
    remarks = first_remarks(len(values), reasons)
    return Scored(values, remarks, states.table[further] if further else None, {"states": states})


def _tan_text(scored: Scored) -> list[str]:
    targeted = scored.details["states"].kind == "panel"
    among = f"{PANEL_MOLECULES} molecules of the measured genes" if targeted else "1,000 molecules"
    return [
        f"The mesenchymal share of the tumour lists of {TAN_2014} was M/(E + M), where E and M are the expected "
        f"numbers of their genes ({all_of([members.share for members in scored.genes])}) seen among {among}."
    ]
