"""Somatic mutations, a row each: a MAF, or any table of patient, gene and effect."""

import re
from collections.abc import Sequence
from operator import itemgetter
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.tables import excel
from emtscope.tables.cell_text import name_key
from emtscope.tables.layout import find_layout, is_filler, records, wrong_width
from emtscope.tables.source import Text
from emtscope.tables.table import value

_PATIENT = "patientid patient bcrpatientbarcode caseid case subject donor"
# What each column may be called, best first.
_NAMES = {
    "id": f"tumorsamplebarcode tumoursamplebarcode tumorsample sampleid sample samplename {_PATIENT} id",
    "patient": _PATIENT,
    "gene": "hugosymbol gene genesymbol symbol genename generefgene generefgenewithver geneknowngene geneensgene",
    "effect": "variantclassification effect consequence oneconsequence mutationtype variantclass varianteffect "
    "exonicfuncrefgene exonicfuncrefgenewithver exonicfuncknowngene exonicfuncensgene exonicfunc",
    "region": "funcrefgene funcrefgenewithver funcknowngene funcensgene func",
    "position": "startposition start position pos",
    "allele": "tumorseqallele2 alt",
    "filter": "filter",
    "status": "mutationstatus",
    "validation": "validationstatus",
}
_SEQUENCED = re.compile(rb"(?im)^\W*sequenced_samples:(.*)")
_NEEDED = ("id", "gene", "effect")


def read_mutations(path: Path) -> tuple[pd.DataFrame, list[str]]:
    """Give the rows, and the samples that the file says were sequenced.

    The columns are ``id gene effect`` as text, and any of ``patient position allele filter status validation``.
    """
    return excel.read_text_or_sheet(path, _read, lambda text: len(_read(text)[0]) > 0, "the mutations")


def mutations_from_frame(name: str, frame: pd.DataFrame) -> pd.DataFrame:
    """Read a DataFrame by the rules for a file."""
    frame = frame.reset_index(allow_duplicates=True)
    columns = _columns(name, frame.columns)
    return _cleaned(frame.iloc[:, list(columns.values())].set_axis(list(columns), axis=1))


def _read(text: Text) -> tuple[pd.DataFrame, list[str]]:
    limits.check_size(text.name, text.data.count(b"\n"), limits.ROWS, "lines")
    layout = find_layout(text)
    columns, width = _columns(text.name, layout.header), len(layout.header)
    # A MAF has over a hundred columns, of which only these are kept.
    pick, rows = itemgetter(*columns.values()), []
    for cells, line, _ in records(text, layout.separator, layout.body_offset):
        if is_filler(cells) or cells[0].startswith("#"):
            continue
        if len(cells) != width and (len(cells) < width or any(map(str.strip, cells[width:]))):
            raise wrong_width(text, layout.body_line + line - 1, len(cells), width)
        rows.append(pick(cells))
    table = _cleaned(pd.DataFrame(rows, columns=list(columns), dtype=object))
    # Files that were joined end to end repeat their header.
    table = table[table["effect"] != layout.header[columns["effect"]]]
    sequenced = b" ".join(_SEQUENCED.findall(text.data, 0, layout.body_offset)).decode(errors="replace")
    return table, re.findall(r'[^\s,;"]+', sequenced)


def _columns(name: str, header: Sequence[object]) -> dict[str, int]:
    position = {name_key(cell): i for i, cell in reversed(list(enumerate(header)))}
    found = {role: [position[key] for key in keys.split() if key in position] for role, keys in _NAMES.items()}
    if lacking := [role.replace("id", "patient") for role in _NEEDED if not found[role]]:
        raise InputError(
            f"{name} has no column for the {' or '.join(lacking)}; it has {listing(header, 12)}. Mutations need a row "
            "each, with patient, gene and effect, or a MAF's Tumor_Sample_Barcode, Hugo_Symbol and "
            "Variant_Classification."
        )
    return {role: positions[0] for role, positions in found.items() if positions}


def _cleaned(table: pd.DataFrame) -> pd.DataFrame:
    def cleaned(column: pd.Series) -> np.ndarray:
        codes, distinct = pd.factorize(column)
        return np.array([*(value(str(cell)) or "" for cell in distinct), ""], dtype=object)[codes]

    table = pd.DataFrame({name: cleaned(column) for name, column in table.items()}, dtype=object)
    if "region" in table:
        # ANNOVAR gives an effect only within exons, and says 'splicing' or 'intronic' in another column.
        table["effect"] = table["effect"].mask(table["effect"].isin(["", "."]), table["region"])
    return table
