"""A signature as a table with a row a pair: a published one, or a fit's own ``pairs.tsv``."""

from dataclasses import replace
from typing import Any, get_args

import msgspec
import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named, numbers, text
from emtscope.core.errors import InputError
from emtscope.core.wording import count, listing, shorten
from emtscope.pairs.signature import Kind, Pair, Signature
from emtscope.tables.cell_text import name_key

_WEIGHTS = ("weight", "weights", "coefficient", "coef", "beta")
_SIDES = ("high", "low")
_SHORTEST_MEDIAN = 50
_CARRIED = "emtscope_signature"


def to_table(signature: Signature) -> pd.DataFrame:
    """Give ``high low threshold fitted_on``, and the genes' lengths if counts were divided by them."""
    table = pd.DataFrame([(pair.high, pair.low) for pair in signature.pairs], columns=_SIDES)
    lengths = {f"{side}_length": table[side].map(signature.lengths) for side in _SIDES if signature.lengths}
    return table.assign(threshold=signature.threshold, fitted_on=signature.kind, **lengths)


def with_signature(pairs: pd.DataFrame, signature: Signature) -> pd.DataFrame:
    """Let the table ``high low`` of a signature stand for all of it, for as long as its pairs are unchanged."""
    pairs.attrs[_CARRIED] = msgspec.json.encode(signature).decode()
    return pairs


def from_table(table: pd.DataFrame, name: str) -> Signature:
    """Read the columns ``high`` and ``low`` and, where the table has them, ``weight`` and those of ``to_table``."""
    signature = Signature(_pairs(table, name))
    try:
        thresholds = _values(table, "threshold", numbers)
        kinds: list[Any] = sorted(set(map(name_key, _values(table, "fitted_on", text))))
        lengths = {
            gene: float(length)
            for side in _SIDES
            if column_named(table, f"{side}_length")
            for gene, length in zip(text(table, side), numbers(table, f"{side}_length"), strict=True)
            if length > 0
        }
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    if len(thresholds) > 1 or not all(signature.admits(one, len(signature.pairs)) for one in thresholds):
        raise InputError(
            f"{name} has the 'threshold' {listing(thresholds, 3)} for {count(len(signature.pairs), 'pair')}. Give one "
            "number of votes that they can reach, or remove the column."
        )
    if len(kinds) > 1 or not set(kinds) <= set(get_args(Kind)):
        raise InputError(f"{name}: 'fitted_on' takes one of {listing(get_args(Kind))}, not {listing(kinds, 3)}.")
    if lengths and np.median(list(lengths.values())) < _SHORTEST_MEDIAN:
        raise InputError(f"{name} has gene lengths of only a few bases. Give them in bases, without a thousands mark.")
    kind: Kind = kinds[0] if kinds else "unknown"
    listed = replace(signature, threshold=thresholds[0] if thresholds else None, kind=kind, lengths=lengths)
    carried = table.attrs.get(_CARRIED)
    return whole_if_same(listed, msgspec.json.decode(carried, type=Signature)) if carried else listed


def whole_if_same(listed: Signature, whole: Signature) -> Signature:
    """Give the ``whole`` signature if the table that was read is its own, in any order, and otherwise the table's."""
    return whole if set(listed.pairs) == set(whole.pairs) and listed.threshold in (None, whole.threshold) else listed


def _values(table: pd.DataFrame, column: str, read: Any) -> list[Any]:
    return read(table, column).dropna().unique().tolist() if column_named(table, column) else []


def _pairs(table: pd.DataFrame, name: str) -> tuple[Pair, ...]:
    if column_named(table, "high") is None or column_named(table, "low") is None:
        raise InputError(
            f"{name} needs the columns 'high' and 'low', for a vote where gene high exceeds gene low, and may have "
            f"'weight'. It has {listing(table.columns, 8)}."
        )
    weight = next(filter(None, (column_named(table, word) for word in _WEIGHTS)), None)
    if weight is None and (alike := [c for c in table if any(word in name_key(c) for word in _WEIGHTS)]):
        raise InputError(f"{name}: '{shorten(alike[0])}' may hold weights. Rename it to 'weight', or remove it.")
    try:
        pairs = pd.DataFrame({"high": text(table, "high"), "low": text(table, "low")})
        pairs = pairs if weight is None else pairs.assign(weight=numbers(table, weight))
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    pairs = pairs.dropna(how="all")
    faults = {
        "has an empty cell": pairs.isna().any(axis=1),
        "pairs a gene with itself": pairs["high"] == pairs["low"],
        "repeats a pair": pairs.duplicated(["high", "low"]),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise InputError(f"{name}, {table.index.name or 'row'} {shorten(rows.idxmax())}, {fault}. Correct it.")
    if pairs.empty:
        raise InputError(f"{name} holds no pairs.")
    return tuple(Pair(*row) for row in pairs.itertuples(index=False))
