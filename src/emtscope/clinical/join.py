"""Join tables by identifier, never by position."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from emtscope.clinical.barcodes import loose, pooled, tcga
from emtscope.clinical.columns import CONFLICT, cells_of, column_named, holds_identifiers, is_numeric, level_key
from emtscope.clinical.dates import holds_dates
from emtscope.clinical.patients import patient_column
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.tables.cell_text import name_key

_MOST_TRIED = 50_000
_MANY = 1.4
_ROWS_A_PATIENT = 5

Rows = list[list[int]]
"""For each sample, the rows of a table that describe it."""


@dataclass(frozen=True)
class _Match:
    ours: pd.Series
    theirs: pd.Series
    rows: Rows

    @cached_property
    def matched(self) -> int:
        return sum(map(bool, self.rows))

    @cached_property
    def told_apart(self) -> int:
        return len({rows[0] for rows in self.rows if rows})

    @property
    def merit(self) -> tuple[int, bool, int]:
        """Rank by the samples matched, then by the columns' names agreeing, then by few matches to several rows."""
        return (
            self.matched,
            name_key(self.ours.name) == name_key(self.theirs.name),
            -sum(map(len, self.rows)),
        )


def join_tables(
    samples: pd.DataFrame, tables: Mapping[str, pd.DataFrame], *, id: str | None = None, patient: str | None = None
) -> tuple[pd.DataFrame, list[Note]]:
    """Add each table's columns to ``samples``, and say what matched.

    A table is matched to the samples' names, if they have any, or to an identifier column that they already have:
    a table of patients follows the table that links samples to patients, in whichever order they are given.
    """
    if id is not None and all(column_named(table, id) is None for table in [samples, *tables.values()]):
        columns = listing((column for table in tables.values() for column in table.columns), 20)
        raise InputError(f"{option('id')} names '{shorten(id)}', which no table has. Their columns are {columns}.")
    notes, waiting = reading_notes(tables), dict(tables)
    while waiting:
        ours = _our_keys(samples, id, patient)
        for name, table in waiting.items():
            if match := _best_match(name, table, ours, _their_keys(table, id, patient)):
                break
        else:
            name, table = next(iter(waiting.items()))
            if id is not None or (match := _unnamed_match(name, table, samples, ours)) is None:
                raise _no_match(name, ours, _their_keys(table, id, patient))
        samples = _add_columns(samples, table, match)
        notes.append(_account(name, match))
        del waiting[name]
    return samples, notes


def reading_notes(tables: Mapping[str, pd.DataFrame]) -> list[Note]:
    """Say which sheet each table came from, and which of its rows were passed over."""
    return [
        Note("table-read", f"{name} {note}") for name, table in tables.items() for note in table.attrs.get("notes", ())
    ]


def _our_keys(samples: pd.DataFrame, id: str | None, patient: str | None) -> list[pd.Series]:
    named = [cells_of(samples.index.to_series())] if samples.index.name == "sample" else []
    given = [column for name in (id, patient) if name and (column := column_named(samples, name))]
    if id is not None and column_named(samples, id):
        return [*named, cells_of(samples[given[0]])]
    columns = [*given, *(column for column in samples if holds_identifiers(samples, column))]
    if not named and not columns and samples.shape[1] and not is_numeric(samples, samples.columns[0]):
        columns = [samples.columns[0]]
    return named + [cells_of(samples[column]) for column in dict.fromkeys(columns)]


def _their_keys(table: pd.DataFrame, id: str | None, patient: str | None) -> list[pd.Series]:
    if id is not None and (column := column_named(table, id)):
        return [cells_of(table[column])]
    # Numbers match by chance, so they serve only under a telling name.
    linking = column_named(table, patient) if patient else None
    named = [column for column in table if holds_identifiers(table, column) or column == linking]
    others = [c for c in table if c not in named and 2 * table[c].nunique() > len(table) and not is_numeric(table, c)]
    return [cells_of(table[column]) for column in named + others]


def _unnamed_match(name: str, table: pd.DataFrame, samples: pd.DataFrame, ours: list[pd.Series]) -> _Match | None:
    """Try every column of codes on both sides. No name vouches for these, so most of one side must match."""

    def codes(frame: pd.DataFrame) -> list[pd.Series]:
        columns = (cells_of(frame[column]) for column in frame if not is_numeric(frame, column))
        return [c for c in columns if not holds_dates(c) and c.dropna()[:200].str.contains(r"\d").mean() > 0.5]

    match = _best_match(name, table, ours + codes(samples), codes(table))
    if match is None or not (match.ours.dropna().is_unique or match.theirs.dropna().is_unique):
        return None
    return match if 2 * match.matched > min(len(samples), len(table)) else None


def _identifies(match: _Match, patients: pd.Series | None) -> bool:
    """A project, a centre or a plate matches too, but each of its values stands for many patients."""
    values = match.theirs.nunique()
    if values == match.theirs.count():
        return True
    if patients is not None:
        return _MANY * values > patients[match.theirs.notna().to_numpy()].nunique()
    own_names = match.ours.name == "sample" or (len(match.ours) > 1 and match.ours.dropna().is_unique)
    return own_names or (values > 1 and _ROWS_A_PATIENT * values > match.theirs.count())


def _best_match(name: str, table: pd.DataFrame, ours: list[pd.Series], theirs: list[pd.Series]) -> _Match | None:
    matches = []
    for right in theirs:
        finder, numbers = _Finder(right), all(cell.isdigit() for cell in right.dropna())
        for position, left in enumerate(ours):
            # Two columns of plain numbers must agree in name too: patient 7 is not sample 7.
            if not (numbers and position > 0 and name_key(left.name) != name_key(right.name)):
                matches.append(_Match(left, right, finder.rows_of(left)))
    patients = None if (column := patient_column(table)) is None else cells_of(table[column])
    matches = [match for match in matches if match.matched and _identifies(match, patients)]
    if not matches:
        return None
    finest = max(match.told_apart for match in matches)
    best = max((match for match in matches if _MANY * match.told_apart > finest), key=lambda match: match.merit)
    for rival in matches:
        # A sample's own name settles it: its patient would lead to the row of the patient's tumour.
        if rival.theirs is best.theirs and best.ours is ours[0] and best.ours.index.name == "sample":
            continue
        differs = any(a and b and not set(a) & set(b) for a, b in zip(best.rows, rival.rows, strict=True))
        if differs and 2 * rival.matched >= best.matched:
            raise InputError(
                f"In {name} both '{shorten(best.theirs.name)}' and '{shorten(rival.theirs.name)}' match the samples, "
                f"but to different rows. Name the right one with {option('id')}."
            )
    return best


class _Finder:
    """The rows that hold an identifier: as written, else as mangled, else by the part of a barcode that both have."""

    def __init__(self, cells: pd.Series) -> None:
        self._rows: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for row, cell in enumerate(cells):
            if cell is None:
                continue
            keys: list[tuple[str, ...]] = [("exact", cell), ("loose", loose(cell))]
            if code := tcga(cell):
                keys += [("vial", *code), ("type", code.patient, code.sample_type)]
                if code.sample_type.startswith("0"):
                    keys.append(("tumour", code.patient))
            for key in keys:
                self._rows[key].append(row)

    def rows_of(self, cells: pd.Series) -> Rows:
        """Give each cell the rows of its closest kind of match."""
        distinct = cells.dropna().unique()
        # A million cell names are not all unmangled in search of a table of patients.
        tried = distinct[:: 1 + len(distinct) // _MOST_TRIED]
        if not (any(map(self._closest, tried)) or any(("exact", cell) in self._rows for cell in distinct)):
            return []
        found = {cell: self._closest(cell) for cell in distinct}
        return [found.get(cell, []) for cell in cells]

    def _closest(self, cell: str) -> list[int]:
        if ("exact", cell) in self._rows:
            return self._rows["exact", cell]
        keys: list[tuple[str, ...]] = [("loose", loose(cell))]
        if code := tcga(cell):
            keys += [("vial", *code), ("type", code.patient, code.sample_type), ("type", code.patient, "")]
            if not code.sample_type:
                keys += [("type", code.patient, "01"), ("tumour", code.patient)]
        rows = next((self._rows[key] for key in keys if key in self._rows), [])
        # The GDC names pooled samples by listing them.
        return rows or (sorted({r for part in cell.split(", ") for r in self._closest(part)}) if pooled(cell) else [])


def _add_columns(samples: pd.DataFrame, table: pd.DataFrame, match: _Match) -> pd.DataFrame:
    first = np.array([rows[0] if rows else -1 for rows in match.rows])
    repeated = [i for i, rows in enumerate(match.rows) if len(rows) > 1]
    columns = dict(samples.items())
    for name, column in table.items():
        known = (
            column_named(samples, str(name)) if str(name).casefold() in {str(c).casefold() for c in samples} else None
        )
        if known is not None and name == match.theirs.name:
            continue
        if known is None and not repeated:
            columns[name] = column.reset_index(drop=True).reindex(first).set_axis(samples.index)
            continue
        cells = np.array([*cells_of(column), None], dtype=object)
        joined = cells[first]
        for i in repeated:
            joined[i] = cells[first[i]] if name == match.theirs.name else _agreed(*cells[match.rows[i]])
        if known is not None:
            joined = np.array(
                [_agreed(a, b) for a, b in zip(cells_of(samples[known]), joined, strict=True)], dtype=object
            )
        columns[name if known is None else known] = pd.Series(joined, index=samples.index, dtype=object)
    return pd.DataFrame(columns, index=samples.index)


def _agreed(*cells: str | None) -> str | None:
    distinct = {level_key(cell): cell for cell in cells if cell is not None}
    return CONFLICT + listing(distinct.values()) if len(distinct) > 1 else next(iter(distinct.values()), None)


def _account(name: str, match: _Match) -> Note:
    unmatched = [cell or "(no identifier)" for cell, rows in zip(match.ours, match.rows, strict=True) if not rows]
    unused = len(match.theirs) - len({row for rows in match.rows for row in rows})
    note = f"{name} was joined by '{shorten(match.theirs.name)}': {match.matched:,} of {len(match.rows):,} matched"
    note += f"; it has no row for {listing(unmatched, 3)}" if unmatched else ""
    return Note("joined", note + (f"; {count(unused, 'row')} of it went unused." if unused else "."))


def _no_match(name: str, ours: list[pd.Series], theirs: list[pd.Series]) -> InputError:
    def show(keys: list[pd.Series]) -> str:
        return f"{listing(keys[0].dropna(), 3)} ('{shorten(keys[0].name)}')" if keys else "no column of identifiers"

    return InputError(
        f"No identifier in {name} matches the samples: it has {show(theirs)}; the samples have {show(ours)}. Rows are "
        "never matched by position, or by a value that many patients share. Name the column that holds the samples' "
        f"identifiers with {option('id')}."
    )
