"""Match the identifiers of a DNA assay to the samples of a cohort."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.barcodes import loose, tcga
from emtscope.clinical.columns import cells_of, holds_identifiers, level_key, levels
from emtscope.clinical.patients import normal_tissue, patients_of
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten

_ANSWERS = dict.fromkeys(("1", "yes", "y", "true", "sequenced", "assayed", "profiled"), True) | dict.fromkeys(
    ("0", "no", "n", "false", "not sequenced", "not assayed", "not profiled"), False
)
_PRIMARY_TYPES = ("01", "03", "09")


def samples_of(source: str, ids: Sequence[str], samples: pd.DataFrame, patient: str | None) -> np.ndarray:
    """Give for each identifier the position of its sample, or -1. Aliquots of one tumour all find it.

    Identifiers may be those of the samples, of their patients, or of another identifier column. Normal tissue is
    found only by its own name, as what is listed for its patient describes the tumour.
    """
    keys, normal = pd.Series([_key(name) for name in ids]), normal_tissue(samples)
    names, held = samples.index.to_series(), set(keys)
    # A barcode names the tissue, so its patient's column must not lead to the calls of another tissue.
    by_name_only = normal | [bool((code := tcga(name)) and code.sample_type) for name in names]
    columns = [patients_of(samples, patient), *(samples[name] for name in samples if holds_identifiers(samples, name))]
    matches = []
    for i, column in enumerate([names, *columns]):
        owner: dict[str, int] = {}
        for position, cell in enumerate(cells_of(column)):
            if cell is not None and not (i and normal[position]):
                spellings = _spellings(cell, widen=not (i and by_name_only[position]))
                owner.setdefault(next((key for key in spellings if key in held), spellings[0]), position)
        # A value that several samples share, such as that of a study or a plate, identifies none of them.
        if i < 2 or len(owner) == cells_of(column)[~normal].count():
            matches.append(keys.map(owner).fillna(-1).to_numpy(dtype=int))
    best = max(matches, key=lambda match: len(set(match[match >= 0])))
    if (best < 0).all():
        raise InputError(
            f"No identifier in {source} matches the compared samples or their patients: it has {listing(ids, 3)}; the "
            f"samples are {listing(names, 3)}. Name the clinical column that holds its identifiers with "
            f"{option('patient')}."
        )
    for rival in matches:
        if (differing := (rival != best) & (rival >= 0) & (best >= 0)).any():
            first = int(np.argmax(differing))
            raise InputError(
                f"In {source}, '{shorten(ids[first])}' could mean the sample {shorten(names.iloc[best[first]])} or "
                f"{shorten(names.iloc[rival[first]])}. Give samples and patients identifiers that differ."
            )
    return best


def stated_as_assayed(samples: pd.DataFrame, name: str) -> np.ndarray:
    """Read a column of yes and no. A missing value is no, and so is normal tissue that repeats its patient's yes."""
    column = levels(samples, name, most=None)
    if odd := [level for level in column.cat.categories if level_key(level) not in _ANSWERS]:
        raise InputError(
            f"{option('assayed')} needs a column of yes and no, or 1 and 0; '{shorten(name)}' holds {listing(odd)}."
        )
    yes = [level for level in column.cat.categories if _ANSWERS[level_key(level)]]
    return column.isin(yes).to_numpy() & ~normal_tissue(samples)


def _key(name: str) -> str:
    code = tcga(name)
    return "-".join(filter(None, code[:2])) if code else loose(name)


def _spellings(name: str, *, widen: bool) -> list[str]:
    """Give a name's key, then those of the longer or shorter barcodes of the same tumour."""
    code = tcga(name)
    if code is None or not widen or code.sample_type >= "10":
        return [_key(name)]
    if code.sample_type:
        return [_key(name), code.patient]
    return [code.patient, *(f"{code.patient}-{kind}" for kind in _PRIMARY_TYPES)]
