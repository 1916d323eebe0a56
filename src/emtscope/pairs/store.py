"""Save and open a gene-pair signature."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, TypeAlias

import pandas as pd

from emtscope.core.errors import InputError
from emtscope.io.clinical import read_clinical_table
from emtscope.io.saved import read_saved, write_saved
from emtscope.pairs.signature import Platform, Signature, Tumour
from emtscope.pairs.table import from_table, whole_if_same
from emtscope.tables.source import read_head


class Fitted(Protocol):
    """The result of ``fit_pairs`` or ``calibrate_signature``."""

    @property
    def signature(self) -> Signature | None:
        """None if no pair was left."""


SignatureSource: TypeAlias = Signature | Fitted | pd.DataFrame | str | Path
FILE = "signature.json"
_KIND, _VERSION = "gene-pair signature", 2


@dataclass(frozen=True)
class _RankedPatient(Tumour):
    lead: int = 0


@dataclass(frozen=True, repr=False)
class _Format1(Signature):
    patients: tuple[_RankedPatient, ...] = ()

    def upgraded(self) -> Signature:
        patients, leads = (Tumour(one.votes, one.checksum) for one in self.patients), (p.lead for p in self.patients)
        return Signature(
            self.pairs, self.threshold, self.kind, self.lengths, tuple(patients), self.screened, False, tuple(leads)
        )


def write_signature(signature: SignatureSource, path: str | Path) -> None:
    """Save a signature as JSON, for ``read_signature`` or ``pairs predict``.

    The file holds nothing about one patient's outcome, even if the signature was opened from one that did.

    Parameters
    ----------
    signature
        The result of ``fit_pairs`` or its ``signature``, that of ``read_signature``, or a table ``high low [weight]``.
    path
        The file to write.

    Examples
    --------
    >>> import pandas as pd
    >>> pairs = pd.DataFrame({"high": ["VIM", "ZEB1"], "low": ["CDH1", "GRHL2"]})
    >>> emtscope.write_signature(pairs, "signature.json")
    """
    signature = as_signature(signature)
    # The order of the patients would tell of their outcomes too.
    fields = vars(replace(signature, patients=tuple(sorted(signature.patients))))
    write_saved(Path(path), _KIND, _VERSION, {name: value for name, value in fields.items() if name != "leads"})


def read_signature(path: str | Path) -> Signature:
    """Open a signature that any release of emtscope saved, or a published one.

    Parameters
    ----------
    path
        A ``signature.json``, the folder that holds one, or a table ``high low [weight] [threshold]``. A fit's own
        ``pairs.tsv`` stands for the ``signature.json`` beside it.

    Returns
    -------
    Signature
        The signature, for ``predict_risk``, ``evaluate_signature`` and ``run_study``.

    Examples
    --------
    >>> import pandas as pd
    >>> pd.DataFrame({"high": ["VIM", "ZEB1"], "low": ["CDH1", "GRHL2"]}).to_csv("pairs.csv", index=False)
    >>> signature = emtscope.read_signature("pairs.csv")
    """
    path = Path(path, FILE) if Path(path).is_dir() else Path(path)
    if path.is_file() and (path.suffix.lower() == ".json" or read_head(path).lstrip().startswith(b"{")):
        return _read_json(path)
    listed = from_table(read_clinical_table(path), str(path))
    with suppress(InputError):
        return whole_if_same(listed, _read_json(path.parent / FILE))
    return listed


def _read_json(path: Path) -> Signature:
    signature = read_saved(path, _KIND, {1: _Format1, _VERSION: Signature})
    signature = signature.upgraded() if isinstance(signature, _Format1) else replace(signature, leads=())
    pairs, threshold = signature.pairs, signature.threshold
    votes = [one.votes for one in (*signature.patients, *signature.screened)]
    faults = {
        "it has no pairs": not pairs,
        "only some pairs have weights": len({pair.weight is None for pair in pairs}) > 1,
        "a number is out of range": not all(math.isfinite(pair.weight or 0) for pair in pairs)
        or not all(0 < length < math.inf for length in signature.lengths.values())
        or not (threshold is None or not pairs or signature.admits(threshold, len(pairs))),
        "its training patients do not fit its pairs": bool(signature.patients and threshold is None)
        or any(abs(lead) > 1e9 for lead in signature.leads),
        "its votes do not fit its pairs": any(len(own) != len(pairs) or own.strip("01") for own in votes),
        "a platform is out of order": not all(_is_sound(platform, len(pairs)) for platform in signature.platforms),
    }
    if fault := next((fault for fault, found in faults.items() if found), None):
        raise InputError(f"{path} is damaged: {fault}. Give the file as emtscope wrote it.")
    return signature


def _is_sound(platform: Platform, pairs: int) -> bool:
    return (
        bool(platform.orders)
        and all(order.is_sound for order in platform.orders)
        and all(len(own) == pairs and not own.strip("01-") for own in platform.votes)
        and (not platform.votes or 0 <= (platform.share or -1) <= 1)
    )


def as_signature(source: object) -> Signature:
    """Take a signature, a fit, a table of pairs, or a path."""
    if isinstance(source, str | Path):
        return read_signature(source)
    if isinstance(source, pd.DataFrame):
        return from_table(source, "The table of pairs")
    if not isinstance(signature := getattr(source, "signature", source), Signature):
        raise InputError(
            f"Expected a fit with pairs in it, a signature, a table or a path; got {type(signature).__name__}."
        )
    return signature
