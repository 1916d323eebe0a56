"""Save and open a gene-pair signature, or read a published table of pairs."""

import math
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from emtscope.errors import InputError
from emtscope.io.cells import name_key
from emtscope.io.clinical import read_clinical_table
from emtscope.io.saved import read_saved, write_saved
from emtscope.io.source import read_head
from emtscope.pairs.signature import Pair, Signature
from emtscope.prepare.columns import column_named, numbers, text
from emtscope.wording import listing, shorten

SignatureSource: TypeAlias = Signature | pd.DataFrame | str | Path
_KIND, _VERSION = "gene-pair signature", 1
_WEIGHTS = ("weight", "weights", "coefficient", "coef", "beta")


def write_signature(signature: Signature, path: str | Path) -> None:
    """Save ``fit_pairs(...).signature`` as JSON, for ``read_signature`` or ``pairs predict``."""
    if not isinstance(signature, Signature):
        raise InputError(f"Expected fit_pairs(...).signature, with pairs in it, not {type(signature).__name__}.")
    write_saved(Path(path), _KIND, _VERSION, signature)


def read_signature(path: str | Path) -> Signature:
    """Open a ``signature.json``, the folder that holds one, or a table ``high low [weight]``."""
    path = Path(path, "signature.json") if Path(path).is_dir() else Path(path)
    if not (path.is_file() and (path.suffix.lower() == ".json" or read_head(path).lstrip().startswith(b"{"))):
        return from_table(read_clinical_table(path), str(path))
    signature = read_saved(path, _KIND, {_VERSION: Signature})
    pairs, threshold = signature.pairs, signature.threshold
    votes = [one.votes for one in signature.patients] + [one.votes for one in signature.screened]
    faults = {
        "it has no pairs": not pairs,
        "only some pairs have weights": len({pair.weight is None for pair in pairs}) > 1,
        "a number is out of range": not all(math.isfinite(pair.weight or 0) for pair in pairs)
        or not all(0 < length < math.inf for length in signature.lengths.values())
        or not (threshold is None or 1 <= threshold <= len(pairs)),
        "its training patients do not fit its pairs": bool(signature.patients and threshold is None)
        or any(abs(one.lead) > 1e9 for one in signature.patients),
        "its votes do not fit its pairs": any(len(own) != len(pairs) or own.strip("01") for own in votes),
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise InputError(f"{path} is damaged: {fault}. Give the file as emtscope wrote it.")
    return signature


def as_signature(source: object) -> Signature:
    """Take a signature, a table of pairs, or the path of either."""
    if isinstance(source, str | Path):
        return read_signature(source)
    if isinstance(source, pd.DataFrame):
        return from_table(source, "The table of pairs")
    if not isinstance(source, Signature):
        raise InputError(f"signature takes fit_pairs(...).signature, a table or a path, not {type(source).__name__}.")
    return source


def from_table(table: pd.DataFrame, name: str) -> Signature:
    """Read the columns ``high``, ``low`` and, if there is one, ``weight``."""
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
    return Signature(tuple(Pair(*row) for row in pairs.itertuples(index=False)))
