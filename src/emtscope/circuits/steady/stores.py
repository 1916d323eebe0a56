"""Where an ensemble keeps its models and states: in memory, or in files that grow as the models are solved."""

from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.circuits.steady.batches import Batch
from emtscope.circuits.steady.files import PARAMETERS, STATE_PHENOTYPES, STATES, Files
from emtscope.io.output_folder import link_files
from emtscope.tables.tsv import header_line, lines


class OnDisk:
    """Appends each batch to the files in a folder."""

    def __init__(self, files: Files, folder: Path) -> None:
        self._folder, self.render = folder, files.render
        self._append(files.headers)

    def add(self, batch: Batch, phenotypes: pd.DataFrame | None) -> None:
        """Take a batch, which a worker may have turned into text already, and its states' phenotypes."""
        self._append(batch.files or self.render(batch))
        if phenotypes is not None:
            header = b"" if (self._folder / STATE_PHENOTYPES).exists() else header_line(phenotypes.columns)
            self._append({STATE_PHENOTYPES: header + bytes(lines(phenotypes))})

    def table(self, name: str) -> pd.DataFrame:
        """Read the table of this file name."""
        return pd.read_csv(self._folder / name, sep="\t", float_precision="round_trip")

    def save(self, folder: Path) -> None:
        """Put the files into another folder too."""
        link_files(self._folder, folder)

    def _append(self, text: dict[str, bytes]) -> None:
        for name, content in text.items():
            with (self._folder / name).open("ab") as file:
                file.write(content)


class InMemory:
    """Holds the batches, and turns them into tables or text only when asked."""

    render = None

    def __init__(self, files: Files) -> None:
        self._files, self._held = files, list[tuple[Batch, pd.DataFrame | None]]()

    def add(self, batch: Batch, phenotypes: pd.DataFrame | None) -> None:
        """Take a batch and its states' phenotypes."""
        self._held.append((batch, phenotypes))

    def table(self, name: str) -> pd.DataFrame:
        """Give the table of this file name."""
        batches, phenotypes = zip(*self._held, strict=True)
        if name == STATE_PHENOTYPES:
            return pd.concat(phenotypes, ignore_index=True)
        rows = np.concatenate(list(map({STATES: Batch.state_rows, PARAMETERS: Batch.model_rows}[name], batches)))
        columns = self._files.columns[name]
        return pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(columns[:2], int))

    def save(self, folder: Path) -> None:
        """Write the files."""
        disk = OnDisk(self._files, folder)
        for held in self._held:
            disk.add(*held)
