"""The large tables of a run, held in memory or appended to files as their parts arrive."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from emtscope.io.output_folder import link_files
from emtscope.tables.tsv import header_line, lines, write_tsv

_DECIMALS = 6


class _Text(NamedTuple):
    header: bytes
    rows: bytes


Part: TypeAlias = pd.DataFrame | _Text


class Tables(Mapping[str, pd.DataFrame]):
    """Tables by the name of their file, without ``.tsv``. With a folder, none is held in memory."""

    def __init__(self, folder: Path | None) -> None:
        self._folder, self._parts = folder, dict[str, list[pd.DataFrame]]()

    def __getitem__(self, name: str) -> pd.DataFrame:
        parts = self._parts[name]
        if self._folder is None:
            return pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
        return pd.read_csv(self._folder / f"{name}.tsv", sep="\t", float_precision="round_trip")

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts)

    def __len__(self) -> int:
        return len(self._parts)

    def __contains__(self, name: object) -> bool:
        return name in self._parts

    @property
    def on_disk(self) -> bool:
        """Whether parts will be wanted as text."""
        return self._folder is not None

    def add(self, name: str, part: Part) -> None:
        """Append rows."""
        is_new, parts = name not in self._parts, self._parts.setdefault(name, [])
        if self._folder is None:
            parts.append(part)
            return
        text = part if isinstance(part, _Text) else packed(part, as_text=True)
        with (self._folder / f"{name}.tsv").open("ab") as file:
            file.writelines([text.header, text.rows] if is_new else [text.rows])

    def save(self, folder: Path) -> None:
        """Write the files."""
        if self._folder is not None:
            link_files(self._folder, folder)
            return
        for name, table in self.items():
            write_tsv(table, folder / f"{name}.tsv")


def packed(table: pd.DataFrame, *, as_text: bool) -> Part:
    """Let a worker turn rows into text, which can take longer than computing them."""
    return _Text(header_line(table.columns), bytes(lines(table)) if len(table) else b"") if as_text else table


def level_table(labels: Mapping[str, object], log2: np.ndarray, genes: Sequence[str]) -> pd.DataFrame:
    """Put columns of labels before log2 levels."""
    levels = pd.DataFrame(log2.reshape(-1, len(genes)).round(_DECIMALS), columns=list(genes))
    return pd.concat([pd.DataFrame(labels, levels.index), levels], axis=1)
