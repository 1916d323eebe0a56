"""Whether each sample of single cells holds hybrid cells, or a mixture of E and M cells."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from emtscope.cells.states import CellStates, cell_states
from emtscope.cells.verdicts import FEWEST_CELLS
from emtscope.cohort.model import Cells
from emtscope.cohort.molecules import is_targeted
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import either, option
from emtscope.report.inputs import InputSummary
from emtscope.report.result import Result


@dataclass(frozen=True)
class CellMixture(Result, command="mixture", title="Hybrid or mixture", presenter="emtscope.cells.report:of_mixture"):
    """The result of ``mixture`` for single cells.

    Attributes
    ----------
    table
        By sample: the shares ``f_e``, ``f_hybrid`` and ``f_m``, the ``verdict``, and the numbers of ``cells``, of those
        ``judged``, of ``doublets`` and of ``leukocytes``.
    cells
        The axes and call of every cell, in ``cells.table``.
    """

    table: pd.DataFrame
    cells: CellStates


def cell_mixture(cells: Cells, by: Sequence[str]) -> CellMixture:
    """Call the cells, and judge each sample."""
    start, score = f"The cells of {cells.facts.source} get no verdict", either("'emtscope score'", "emtscope.score")
    if cells.facts.spots:
        raise NotComputableError(
            f"{cells.facts.source} is read as spots, and each spot is itself a mixture of cells. {score} maps their "
            f"axes. If they are segmented cells, give {option('spots', False)}."
        )
    if is_targeted(cells):
        raise NotComputableError(
            f"{start}: its {len(cells.features):,} genes are a selection, which does not show a cell's depth. Give all "
            f"genes; {score} still gives a score without calls."
        )
    try:
        states = cell_states(cells, by)
    except NotComputableError as error:
        raise NotComputableError(f"{start}: {error}.") from error
    if not states.verdicts["verdict"].count():
        raise NotComputableError(f"{start}: no sample has {FEWEST_CELLS} cells called E, E/M or M. {score} shows why.")
    return CellMixture(states.verdicts, states, notes=states.notes, inputs=(InputSummary.of(cells),))
