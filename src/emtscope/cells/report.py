"""The states of cells as tables, words and figures; ``score``, ``mixture`` and ``study`` all show them."""

from dataclasses import replace

from emtscope.cells.doublets import MOST_COMPARED
from emtscope.cells.findings import findings
from emtscope.cells.mixture import CellMixture
from emtscope.cells.states import CellStates
from emtscope.cohort.molecules import LEAST_DEPTH
from emtscope.report.inputs import GENES
from emtscope.report.parts import Report, Section

_AXES = (
    "Each {0}'s depth N was its molecules in protein-coding genes, less mitochondrial and ribosomal protein genes. A "
    "gene with x molecules added 1 - (1 - 1000/N)^x, its chance of being seen among 1,000 molecules, to an epithelial "
    "(E) or a mesenchymal (M) axis of 30 genes each. The position is M/(E + M)."
)
_CALLS = (
    "A cell was called E, hybrid or M by whether its position most probably lies under 1/4, between, or over 3/4, "
    f"given a beta distribution for counting noise. Cells with N under {LEAST_DEPTH}, leukocytes, and cells with E + M "
    "under 1 were set aside. A sample's shares of the states were estimated from the cells' probabilities by "
    "expectation-maximisation."
)
_DOUBLETS = (
    "A hybrid was flagged as a doublet if 7 of its 10 nearest neighbours, in ten principal components of up to "
    f"{MOST_COMPARED:,} cells of its sample, were simulated sums of that sample's E and M cells."
)
_PANEL = "As the data hold selected genes only, depth was unknown, and no cell was called."


def states_report(states: CellStates) -> Report:
    """Present the calls and the verdicts, or as much as spots and panels allow."""

    def sections() -> list[Section]:
        from emtscope.cells.sections import states_section

        section = states_section(states)
        return [section] if section.pictures else []

    methods = {
        "cells": [_AXES.format("cell"), _CALLS, *([_DOUBLETS] if states.doublets_sought else [])],
        "spots": [_AXES.format("spot"), "Spots hold several cells, and were not called."],
        "panel": [_PANEL],
    }
    tables = {"mixture": states.verdicts.reset_index()} if states.kind == "cells" else {}
    record = {"cells": {"kind": states.kind, "samples": states.samples.name, "doublets": states.doublets_sought}}
    return Report(tables, findings(states), sections, methods[states.kind], record)


def of_mixture(result: CellMixture) -> Report:
    """Present the verdicts."""
    report = states_report(result.cells)
    return replace(report, methods=[GENES, *report.methods])
