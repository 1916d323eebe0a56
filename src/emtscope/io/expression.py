"""Recognise an expression file by its content and hand it to its reader."""

from pathlib import Path

from emtscope.choices import Orientation
from emtscope.io.delimited import read_delimited
from emtscope.io.matrix import Matrix
from emtscope.io.series_matrix import is_series_matrix, read_series_matrix
from emtscope.io.source import read_text


def read_matrix(path: Path, *, orientation: Orientation | None = None) -> Matrix:
    """Read one file."""
    text = read_text(path)
    if is_series_matrix(text):
        return read_series_matrix(text)
    return read_delimited(text, orientation)
