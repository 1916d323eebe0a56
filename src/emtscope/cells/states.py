"""The axes, position and call of every cell, with the sample that it is from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from emtscope.cells import doubts, panel
from emtscope.cells.calls import CALLS, DOUBLET, PROBABILITIES, STATES, call_cells, share_of_m
from emtscope.cells.doublets import find_doublets
from emtscope.cells.samples import samples_of
from emtscope.cells.verdicts import sample_verdicts
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.model import Cells
from emtscope.cohort.molecules import LEAST_DEPTH, PANEL_MOLECULES, is_targeted, seen
from emtscope.core.notes import Note
from emtscope.genes.signatures import TUMOUR_EPITHELIAL, TUMOUR_MESENCHYMAL

TAN_SHARE = "tan2014_tumour"
"""The published score that is the mesenchymal share of Tan's tumour genes; the only one that a targeted panel gets."""
COLUMNS = ["e_axis", "m_axis", "position", "call", *PROBABILITIES, TAN_SHARE, "leukocyte_axis", "depth"]


@dataclass(frozen=True)
class CellStates:
    """What is known of single cells or spots, in their order.

    Attributes
    ----------
    table
        The axes, ``position``, ``call``, its probabilities, ``tan2014_tumour`` and ``depth``.
    samples
        Each cell's sample, as a category. The series is named after its columns, if there are any.
    kind
        ``"cells"`` get calls; ``"spots"`` get axes only; a targeted ``"panel"`` gets only ``tan2014_tumour``.
    embeddings
        The input's maps, such as its UMAP or the positions on a tissue section.
    """

    table: pd.DataFrame
    samples: pd.Series
    kind: Literal["cells", "spots", "panel"]
    embeddings: Mapping[str, np.ndarray]
    doublets_sought: bool
    notes: tuple[Note, ...]

    @property
    def described(self) -> np.ndarray:
        """Marks the cells that a sample's mean is of: where there are calls, those called E, E/M or M."""
        return self.table["call"].isin(STATES).to_numpy() | (self.kind != "cells")

    @property
    def least_depth(self) -> int:
        """The molecules without which a cell gets no values."""
        return PANEL_MOLECULES // 2 if self.kind == "panel" else LEAST_DEPTH

    @property
    def whole_tumour(self) -> bool:
        """Whether cells of other lineages are plainly among them."""
        return any(note.code == doubts.WHOLE_TUMOUR for note in self.notes)

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        """For each sample, the shares ``f_e``, ``f_hybrid`` and ``f_m``, and the ``verdict``."""
        return sample_verdicts(self.table, self.samples)


def cell_states(cells: Cells, by: Sequence[str] = (), *, doublets: bool = True) -> CellStates:
    """Walk the cells once for their axes, and again only where a sample may hold doublets."""
    notes = list[Note]()
    lists = [*panel.AXES.values(), panel.ENDOTHELIAL, TUMOUR_EPITHELIAL, TUMOUR_MESENCHYMAL]
    held = match_genes({gene for genes in lists for gene in genes}, cells)
    sets = [[held[gene] for gene in genes if gene in held] for genes in lists]
    kind: Literal["cells", "spots", "panel"]
    kind = "panel" if is_targeted(cells) else "spots" if cells.facts.spots else "cells"
    samples = samples_of(cells.samples, by, notes if kind == "cells" else [])
    values, depth = seen(cells, sets)
    if kind == "cells":
        doubts.refuse_inner_join(cells, samples, sets[:2])
    e, m, leukocyte, endothelial, *tan = values.T
    no_calls = pd.Categorical.from_codes(np.full(len(depth), -1), CALLS)
    columns = {TAN_SHARE: share_of_m(*tan), "call": no_calls, "depth": depth}
    if kind != "panel":
        columns |= {"e_axis": e, "m_axis": m, "position": share_of_m(e, m), "leukocyte_axis": leukocyte}
    if kind == "cells":
        columns |= dict(call_cells(e, m, leukocyte, depth).items())
    table = pd.DataFrame({name: columns.get(name, np.nan) for name in COLUMNS}, copy=False)
    if sought := doublets and kind == "cells":
        found = find_doublets(cells, table["call"], depth, samples)
        table.loc[found.flagged, "call"] = DOUBLET
        notes += doubts.too_many_doublets(found.too_many)
    if kind == "cells":
        notes += doubts.other_lineages(leukocyte, endothelial, cells.samples)
        notes += doubts.no_epithelium(table[["call", "e_axis", "m_axis"]])
    if kind != "panel":
        notes += doubts.untested(cells, depth, sets[:2])
    return CellStates(table, samples, kind, cells.embeddings, sought, tuple(notes))
