"""What the formats with one file a sample have in common."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core.choices import StatedUnits
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.io.expression.matrix import Matrix, named, tidy
from emtscope.tables.cell_text import name_key
from emtscope.tables.grid import read_grid
from emtscope.tables.layout import find_layout
from emtscope.tables.source import Text

_ENDINGS = re.compile(
    r"(\.(gz|txt|tsv|csv|tab|sf|cel|htseq|counts?|genes|isoforms|results|fpkm_tracking|rna_seq|augmented_star_gene_counts)"
    r"|[._]?ReadsPerGene\.out)+$",
    re.IGNORECASE,
)


def name_from_file(path: str) -> str:
    """Name a sample after its file, without the usual endings; or after its folder, if the file has a stock name."""
    name = _ENDINGS.sub("", Path(path).name)
    return (
        Path(path).absolute().parent.name if name.lower() in ("", "quant", "abundance", "genes", "isoforms") else name
    )


def one_sample(
    text: Text, format_name: str, values: np.ndarray, features: pd.DataFrame, units: StatedUnits | None
) -> Matrix:
    """Give the matrix of a sample that is named after its file. A format that fixes the units is linear."""
    matrix = Matrix(text.name, format_name, values[None], named([name_from_file(text.name)], "sample"), features)
    return tidy(replace(matrix, units=units, scale="linear") if units else matrix)


def choose_units(text: Text, offered: Mapping[StatedUnits, str], units: StatedUnits | None) -> tuple[StatedUnits, str]:
    """Give the units to read and their column: those asked for, else the first that the format offers."""
    units = units or next(iter(offered))
    if (column := offered.get("counts" if units == "umi" else units)) is None:
        raise InputError(
            f"{text.name} has no values in {units}. With this format, {option('units')} chooses among "
            f"{listing(offered)}."
        )
    return units, column


def read_columns(text: Text, labels: list[str], numbers: list[str]) -> tuple[pd.DataFrame, list[np.ndarray]]:
    """Read the named columns, whatever their letter case and punctuation."""
    layout = find_layout(text)
    spelling = {name_key(name): name for name in layout.header}
    if absent := [name for name in labels + numbers if name_key(name) not in spelling]:
        raise InputError(f"{text.name} lacks the column {listing(absent)}. Give the file as its program wrote it.")
    labels, numbers = ([spelling[name_key(name)] for name in names] for names in (labels, numbers))
    grid = read_grid(text, layout, lambda _, name: name in labels)
    if absent := [name for name in numbers if name not in grid.names] + [
        name for name in labels[:1] if name not in grid.labels
    ]:
        raise InputError(
            f"{text.name} has no usable values in {listing(absent)}. Give the file as its program wrote it."
        )
    return grid.labels.reindex(columns=labels, fill_value=""), [
        grid.values[grid.names.index(name)].copy() for name in numbers
    ]
