"""The declaration of a score from its gene lists."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from emtscope.cohort.gene_matching import current_symbols
from emtscope.cohort.molecules import LEAST_DEPTH, PANEL_MOLECULES
from emtscope.cohort.named_genes import GeneList, gene_names
from emtscope.core.citations import Citation
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, listing
from emtscope.genes.published import PUBLISHED, Side
from emtscope.genes.signatures import Gene
from emtscope.pathways.choices import LEAST_COVERAGE_IF_FILTERED
from emtscope.scores.gene_lists import Members
from emtscope.scores.library.levels import LEAST_SHARE, Levels, levels_of
from emtscope.scores.method import Needs, Scored, ScoreMethod, SharedScorer, first_remarks

OWN = "own_lists"
"""The column of the score from the user's lists."""
_PROGRAMMES = {"partial": "partial EMT", "other": "this programme"}
_IN_SAMPLES = (
    "A gene list's level in a sample was the mean percentile of its genes among that sample's protein-coding genes; "
    "a score with an epithelial (E) and a mesenchymal (M) list was M minus E."
)
_IN_CELLS = (
    "A gene list's level in a cell was the expected number of its genes among {}, which does not change with "
    "sequencing depth; a score with an epithelial (E) and a mesenchymal (M) list was M/(E + M)."
)


def _method(name: str, label: str, lists: Mapping[Side, Sequence[Gene]], *citations: Citation) -> ScoreMethod:
    *_, side = lists
    return ScoreMethod(
        name=name,
        label=label,
        direction=1 if side in ("M", "partial") else -1,
        programme=_PROGRAMMES.get(side, ""),
        on_request=True,
        gene_lists={f"{name}_{side}": genes for side, genes in lists.items()},
        needs=Needs(share_of_each_list=LEAST_SHARE),
        shared=SharedScorer(levels_of, _scored),
        methods_text=partial(_methods_text, " ".join([label, *(f"({work})" for work in citations)])),
        citations=citations,
    )


def _scored(levels: Levels, *lists: Members) -> Scored:
    """Take the level of one list, or set the mesenchymal list against the epithelial one."""
    if levels.failure:
        raise NotComputableError(levels.failure)
    if levels.targeted and len(lists) == 1:
        raise NotComputableError("a score of one list needs the whole transcriptome, and the data hold selected genes")
    if levels.filtered and any(len(one.found) < LEAST_COVERAGE_IF_FILTERED * one.listed for one in lists):
        raise NotComputableError("the genes seem to have been filtered, which skews it; give the unfiltered table")
    own = levels.table[[members.name for members in lists]].to_numpy()
    values, lacking = own[:, -1], np.isnan(own).any(axis=1)
    if len(lists) == 2:
        with np.errstate(invalid="ignore"):
            values = values / own.sum(axis=1) if levels.of_cells else values - own[:, 0]
    why, how = "too few of its genes have values, or all values are equal", _IN_SAMPLES
    if levels.of_cells:
        least, among = LEAST_DEPTH, "1,000 of the cell's molecules"
        if levels.targeted:
            least, among = PANEL_MOLECULES // 2, f"{PANEL_MOLECULES} of the cell's molecules of the measured genes"
        why, how = f"the cell has under {least} molecules, or its values give no counts", _IN_CELLS.format(among)
    remarks = first_remarks(len(values), {why: lacking, "none of its genes is detected": np.isnan(values)})
    return Scored(values, remarks, details={"how": how})


def _methods_text(title: str, scored: Scored) -> list[str]:
    found = all_of([members.share for members in scored.genes])
    return [scored.details["how"], f"{title} had {found} genes in the data."]


def own_score(e_genes: GeneList, m_genes: GeneList) -> list[ScoreMethod]:
    """Declare the score of the user's lists, if there are any."""
    given: dict[Side, list[Gene]] = {"E": _own_genes(e_genes), "M": _own_genes(m_genes)}
    if both := sorted({gene.symbol for gene in given["E"]} & {gene.symbol for gene in given["M"]}):
        raise InputError(
            f"{option('e_genes')} and {option('m_genes')} both name {listing(both)}. Keep each on one side."
        )
    lists = {side: genes for side, genes in given.items() if genes}
    return [_method(OWN, "Custom score", lists)] if lists else []


def _own_genes(given: GeneList) -> list[Gene]:
    """Read symbols and files of them, and keep each gene once, under whatever names it came."""
    names = []
    for entry in [given] if isinstance(given, str | Path) else given:
        is_file = isinstance(entry, Path) or str(entry).lower().endswith((".txt", ".csv", ".tsv", ".gmt", ".xlsx"))
        names += gene_names(entry if is_file or Path(str(entry)[:255]).is_file() else str(entry).split(","))
    today = current_symbols(names)
    return list({today[name] or name: Gene(today[name] or name, name) for name in names if name}.values())


LIBRARY = [_method(entry.name, entry.label, entry.lists, entry.citation) for entry in PUBLISHED]
