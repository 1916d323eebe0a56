"""RACIPE's files of parameters and of their ranges."""

from collections.abc import Iterator, Sequence
from io import TextIOWrapper
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.tables.source import open_bytes

_MOST_TITLE_LINES = 20


class _Header(NamedTuple):
    line: int
    """0 for RACIPE's files, which have none."""
    separator: str | None
    names: list[str]


def count_models(path: Path) -> int:
    """Count the rows of a parameter file."""
    header = _header(path)
    return sum(number > header.line for number, _ in _rows(path))


def column_names(path: Path) -> list[str]:
    """Give the names in a parameter file's header; RACIPE's own files have none."""
    return _header(path).names


def read_parameters(path: Path, names: Sequence[str], rows: int) -> Iterator[np.ndarray]:
    """Yield rows of a model's number and its parameters, from a ``_parameters.dat`` or a ``parameters.tsv``."""
    header = _header(path)
    held = header.names or ["model", "states", *(_names_beside(path) or names)]
    check_names(str(path), held, names)
    place = {name.lower(): i for i, name in enumerate(held)}
    columns = itemgetter(*(place[name.lower()] for name in ("model", *names)))
    lines = (row for row in _rows(path) if row[0] > header.line)
    while block := list(islice(lines, rows)):
        values = np.empty((len(block), 1 + len(names)))
        for row, (number, line) in zip(values, block, strict=True):
            # A comma that does not separate cells marks decimals.
            cells = (line if header.separator == "," else line.replace(",", ".")).split(header.separator)
            if len(cells) != len(held):
                raise InputError(
                    f"{path}, line {number:,}: {len(cells):,} values where this network needs {len(held):,}. Give the "
                    "network that the file was made with, and check that the file is whole."
                )
            try:
                row[:] = list(map(float, columns(cells)))
            except ValueError:
                raise InputError(f"{path}, line {number:,}: a value is not a number.") from None
        yield values


def check_names(source: str, held: Sequence[str], names: Sequence[str]) -> None:
    """Refuse columns that are not those of the network's parameters, whatever their case."""
    there, wanted = {name.lower() for name in held}, {name.lower() for name in names}
    odd = [name for name in ("model", *names) if name.lower() not in there]
    if odd := odd + [name for name in held if "_of_" in name.lower() and name.lower() not in wanted]:
        raise InputError(f"{source} and the network differ in {listing(odd, 3)}. Give the network it was made with.")


def format_ranges(ranges: pd.DataFrame) -> bytes:
    """Lay out a ``.prs`` file."""
    kinds = {"Act": 1, "Inh": 2}
    lines = [f"{name}\t{low:f}\t{high:f}\t{kinds.get(name[:3], 0)}\n" for name, low, high in ranges.itertuples()]
    return "".join(["Parameter\tMinimum_value\tMaximum_Value\tRegulation_type\n", *lines]).encode()


def format_models(numbers: np.ndarray, states: np.ndarray, values: np.ndarray) -> bytes:
    """Lay out rows of a ``_parameters.dat`` or a ``_solution_K.dat``: model, number of states, six decimals."""
    line = "%d\t%d" + "\t%f" * values.shape[1] + "\n"
    return "".join(line % tuple(row) for row in np.column_stack([numbers, states, values]).tolist()).encode()


def _names_beside(path: Path) -> list[str]:
    """Give the order of a ``_parameters.dat``'s columns from its run's ``.prs``, if that lies beside it."""
    ranges = path.with_name(path.name.rpartition("_parameters.dat")[0] + ".prs")
    rows = _rows(ranges) if ranges.is_file() else ()
    return [line.split("\t")[0] for _, line in rows if "_of_" in line and "\t" in line]


def _header(path: Path) -> _Header:
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Save the parameters to one, since they are read more than once.")
    first = list(islice(_rows(path), _MOST_TITLE_LINES))
    number, line = next((row for row in first if "_of_" in row[1].lower()), (0, first[0][1] if first else ""))
    # RACIPE's own rows are split at any white space.
    separator = next((mark for mark in "\t;," if mark in line), None)
    if not number:
        return _Header(0, None if separator == "\t" else separator, [])
    return _Header(number, separator, [name.strip() for name in line.split(separator)])


def _rows(path: Path) -> Iterator[tuple[int, str]]:
    with open_bytes(path) as stream, TextIOWrapper(stream, "utf-8-sig", "replace") as lines:
        for number, line in enumerate(lines, 1):
            if line.strip(" \t\n,;"):
                yield number, line.rstrip("\n").replace('"', "")
