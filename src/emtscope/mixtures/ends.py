"""Tell which of the user's profiles are the epithelial end, and which the mesenchymal."""

import re

import numpy as np

from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.wording import listing
from emtscope.mixtures.curve import constants, nearest_on, on_common_scale
from emtscope.mixtures.references import built_in, marker_means
from emtscope.scores.score import score

_NAMED = {"E": r"(?i:epi(?:thelial)?)|[Ee]", "M": r"(?i:mes(?:enchymal)?)|[Mm]"}
_LEAST_GAP = 0.25
"""Between two groups of unnamed profiles, in mean log2 units of the built-in markers."""


def ends_of(references: Cohort, notes: list[Note]) -> tuple[np.ndarray, np.ndarray]:
    """Give the rows of each end: by a word of their names, else by their EMT calls, else as two clear groups."""
    markers, source, names = marker_means(), references.facts.source, references.samples.index
    levels, withheld = on_common_scale(references, markers.index.tolist(), constants()["scale"])
    towards_m = ((levels - markers.mean(axis=1)) * np.sign(markers["M"] - markers["E"])).mean(axis=1).to_numpy()
    kind, how = _by_name(names.astype(str).tolist()), "by name"
    if not _has_both(kind) and _has_both(called := _by_call(references, levels.to_numpy())):
        kind, how = called, "by their EMT calls"
    elif not any(kind):
        kind, how = _by_gap(towards_m), "by their EMT markers"
    e, m = (np.flatnonzero((kind == name) & (withheld == "")) for name in _NAMED)
    if not (len(e) and len(m)):
        raise InputError(
            f"{source} needs an epithelial and a mesenchymal profile, and has {len(e)} and {len(m)} {how}. Name its "
            "samples E_1, E_2, M_1 and so on, and give all their genes."
        )
    if towards_m[m].mean() < towards_m[e].mean():
        raise InputError(f"In {source} the E profiles are the more mesenchymal. Check that E and M are not swapped.")
    notes.append(Note("references", f"References {how}: E is {listing(names[e])}; M is {listing(names[m])}."))
    if len(unused := names.delete([*e, *m])):
        notes.append(caution("references-unused", f"Not used as references: {listing(unused)}."))
    return e, m


def _has_both(kind: np.ndarray) -> bool:
    return set(_NAMED) <= set(kind)


def _by_name(names: list[str]) -> np.ndarray:
    words = [set(re.split(r"[\W_]+", re.sub(r"\d{1,2}$", "", name))) for name in names]
    named = np.array([[any(re.fullmatch(mark, word) for word in own) for mark in _NAMED.values()] for own in words])
    return np.where(named.sum(axis=1) == 1, np.array(list(_NAMED), dtype=object)[named.argmax(axis=1)], "")


def _by_call(references: Cohort, levels: np.ndarray) -> np.ndarray:
    # The metric calls M whatever is not epithelial, as blood is not.
    usual = built_in(references)
    near = nearest_on(usual.curve.to_numpy(), levels)[1] <= usual.threshold
    return score(references).table["call"].astype(object).where(near).fillna("").to_numpy()


def _by_gap(towards_m: np.ndarray) -> np.ndarray:
    """Split the profiles at a gap that is wider than both groups together."""
    rising = np.sort(towards_m[np.isfinite(towards_m)])
    gaps = np.diff(rising)
    if not len(gaps) or gaps.max() < max(gaps.sum() / 2, _LEAST_GAP):
        return np.full(len(towards_m), "")
    return np.where(towards_m <= rising[gaps.argmax()], "E", "M")
