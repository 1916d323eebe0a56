"""What could make the calls of some cells mislead."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from emtscope.cells import panel
from emtscope.cells.calls import LEAST_SEEN, STATES
from emtscope.cells.samples import malignant_condition, stromal_label
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.model import Cells
from emtscope.cohort.molecules import LEAST_DEPTH, molecule_bands
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, listing, shorten

WHOLE_TUMOUR = "whole-tumour"
# Two stray molecules can make a shallow cell pass for a leukocyte, but not plainly.
_PLAINLY_SEEN, _OTHER_LINEAGES, _FEWEST_OF_THEM = 2, 0.01, 3
_FEW_M_GENES = 3
_DEEPEST_UMIS = 200_000
_IN_EVERY_SAMPLE = 0.995


def other_lineages(leukocyte: np.ndarray, endothelial: np.ndarray, samples: pd.DataFrame) -> Iterator[Note]:
    """Tell a whole tumour by its leukocytes and endothelial cells; its fibroblasts cannot be told from M cells."""
    scored = max(np.isfinite(leukocyte).sum(), 1)
    found = {"leukocytes": (leukocyte >= LEAST_SEEN).sum(), "endothelial": (endothelial >= LEAST_SEEN).sum()}
    if (np.fmax(leukocyte, endothelial) >= _PLAINLY_SEEN).sum() >= max(_OTHER_LINEAGES * scored, _FEWEST_OF_THEM):
        sign = all_of([f"{n / scored:.0%} are {name}" for name, n in found.items() if n / scored >= 0.005])
    elif label := stromal_label(samples):
        sign = f"some are labelled '{shorten(label, 30)}'"
    else:
        return
    condition = malignant_condition(samples)
    how = option("where", condition) if condition else f"{option('where')}, by cell type or inferred copy number"
    yield caution(
        WHOLE_TUMOUR,
        f"The cells look like a whole tumour or tissue: {sign}. Fibroblasts read as mesenchymal, and normal "
        f"epithelium as epithelial. Choose the malignant cells with {how}.",
    )


def no_epithelium(table: pd.DataFrame) -> Iterator[Note]:
    """Doubt M calls that rest on a few genes, where nothing shows that the cells were ever epithelial."""
    called = table[table["call"].isin(STATES)]
    if (called["e_axis"] >= _PLAINLY_SEEN).mean() < _OTHER_LINEAGES and called["m_axis"].median() < _FEW_M_GENES:
        yield caution(
            "no-epithelium",
            "Hardly any cell expresses the epithelial genes, and the M calls rest on few genes, such as VIM. Neural "
            "and other lineages read so too: the calls show EMT only if these cells are of epithelial origin.",
        )


def too_many_doublets(samples: Sequence[str]) -> Iterator[Note]:
    """Say where hybrids resemble sums of E and M cells, but are kept."""
    if samples:
        yield Note(
            "too-many-for-doublets",
            f"In {listing(samples)}, more hybrids resemble the sum of an E and an M cell than doublets could explain, "
            "so none is flagged there.",
        )


def untested(cells: Cells, depth: np.ndarray, found: Sequence[Sequence[str]]) -> Iterator[Note]:
    """Say how the input differs from the human UMI counts on which the calls were tested."""
    noun = cells.facts.observation
    if cells.facts.species == "mouse":
        said = "The axes and calls were tested on human cells only; these mouse genes are read as their orthologs."
        yield caution("untested-species", said)
    if (depth > _DEEPEST_UMIS).mean() > 0.5:
        yield caution(
            "untested-protocol",
            f"Most {noun}s have over {_DEEPEST_UMIS:,} counts, as reads of a full-length protocol do. Those are "
            "untested, and the probabilities, which take each read for a molecule, are too sure.",
        )
    if (shallow := (depth < LEAST_DEPTH).mean()) > 0.2:
        said = f"{shallow:.0%} of the {noun}s have under {LEAST_DEPTH} molecules, and get no values; empty droplets do."
        yield caution("mostly-shallow", said)
    if lost := np.isnan(depth).sum():
        yield caution("no-counts", f"The values of {count(lost, noun)} give no counts back, so they are not scored.")
    if min(map(len, found)) < len(panel.EPITHELIAL) / 2:
        yield caution(
            "axis-genes-absent",
            f"The data hold only {len(found[0])} of the E axis's and {len(found[1])} of the M axis's "
            f"{len(panel.EPITHELIAL)} genes. That is harmless only if the others were undetected in every sample.",
        )


def refuse_inner_join(cells: Cells, samples: pd.Series, found: Sequence[Sequence[str]]) -> None:
    """Stop where an axis lacks most of its genes because only those detected in every sample were kept."""
    if min(map(len, found)) >= len(panel.EPITHELIAL) / 2 or samples.nunique() < 2:
        return
    genes, codes, done = genes_of(cells).tolist(), samples.cat.codes.to_numpy(), 0
    detected = np.zeros((len(samples.cat.categories) + 1, len(genes)), dtype=bool)
    for counts, _ in molecule_bands(cells, genes):
        rows, columns = counts.nonzero()
        detected[codes[done + rows], columns] = True
        done += counts.shape[0]
    detected = detected[np.unique(codes[codes >= 0])]
    if detected.all(axis=0).sum() > _IN_EVERY_SAMPLE * detected.any(axis=0).sum():
        raise NotComputableError(
            f"the data hold only {len(found[0])} of the E axis's and {len(found[1])} of the M axis's genes, and only "
            "genes that every sample expresses, so those of any other state are lost; give the unfiltered genes, and "
            "in scanpy join samples with join='outer'"
        )
