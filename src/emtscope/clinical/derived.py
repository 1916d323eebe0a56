"""Variables made of others: groups of a number, a number in standard deviations, and interactions."""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from emtscope.clinical.columns import MOST_LEVELS
from emtscope.clinical.design import is_factor
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.wording import count, number, shorten

LABEL, LEVEL_LABELS, PER, PRODUCT_OF = "label", "level_labels", "per", "product_of"
"""Keys of a variable's ``attrs``: what a manuscript calls it, its levels and its step; the sides of an interaction."""
QUANTILES = {"median": [1 / 2], "tertiles": [1 / 3, 2 / 3]}
_NAMES = {2: ("low", "high"), 3: ("low", "middle", "high")}


def at_quantiles(values: pd.Series, form: str, analysed: np.ndarray, notes: list[Note]) -> pd.Series:
    """Cut at the median or tertiles of the ``analysed`` rows. Equal values stay together, in the lower group."""
    known, name = _varying(values, form, analysed), f"{form}({values.name})"
    cuts = np.quantile(known, QUANTILES[form])
    # Nobody lies above the highest value, so those who share it are the high group.
    cuts = np.unique(np.minimum(cuts, known[known < known.max()].max()))
    if len(cuts) == 2 and not known.between(*cuts, inclusive="right").any():
        cuts = cuts[:1]
    groups = _groups(values, name, cuts, "left", [f"{cut:.4g}" for cut in cuts])
    sizes, ranges = groups[analysed].value_counts(), groups.attrs[LEVEL_LABELS]
    told = "; ".join(f"{label}, n = {sizes[level]:,}" for level, label in ranges.items())
    notes.append(Note("groups-of-a-number", f"'{shorten(name)}' divides the {len(known):,} analysed into {told}."))
    return groups


def at_cuts(values: pd.Series, cuts: Sequence[float], notes: list[Note]) -> pd.Series:
    """Cut at stated values. One that lies on a cut is in the higher group, as for a marker."""
    written = [f"{cut:.10g}" for cut in cuts]
    groups = _groups(values, f"cut({values.name}, {', '.join(written)})", np.array(cuts), "right", written)
    if groups.nunique() < 2:
        raise InputError(
            f"{shorten(groups.name)} leaves everyone in one group: '{shorten(values.name)}' runs from "
            f"{number(values.min())} to {number(values.max())}. Cut within that range."
        )
    told = "; ".join(groups.attrs[LEVEL_LABELS].values())
    notes.append(Note("groups-of-a-number", f"The groups of '{shorten(groups.name)}' are {told}."))
    return groups


def in_standard_deviations(values: pd.Series, analysed: np.ndarray, notes: list[Note]) -> pd.Series:
    """Give the distance from the mean of the ``analysed`` rows, in their standard deviations."""
    known = _varying(values, "sd", analysed)
    told = f"The {len(known):,} analysed have a mean '{shorten(values.name)}' of {known.mean():.4g}"
    notes.append(Note("per-sd", f"{told}, and a standard deviation of {known.std():.4g}."))
    scaled = ((values - known.mean()) / known.std()).rename(f"sd({values.name})")
    scaled.attrs = {LABEL: str(values.name), PER: "per SD"}
    return scaled


def combinations_of(first: pd.Series, second: pd.Series) -> pd.Series:
    """Give a level such as 'high:II' for each combination of two factors that occurs."""
    name, width = f"{first.name}:{second.name}", len(second.cat.categories)
    codes = np.where(first.isna() | second.isna(), -1, first.cat.codes.astype(int) * width + second.cat.codes)
    names = [f"{one}:{other}" for one in first.cat.categories for other in second.cat.categories]
    both = pd.Series(pd.Categorical.from_codes(codes, names), first.index, name=name).cat.remove_unused_categories()
    if both.nunique() > MOST_LEVELS:
        raise InputError(f"'{shorten(name)}' makes {count(both.nunique(), 'group')}; the limit is {MOST_LEVELS}.")
    return both


def products(first: pd.Series, second: pd.Series, reference: Mapping[str, str]) -> list[pd.Series]:
    """Give the terms of an interaction, such as 'arm=B:age': one for each level of a factor but its reference."""

    def terms(variable: pd.Series) -> list[pd.Series]:
        if not is_factor(variable):
            return [variable]
        held = list(variable.cat.remove_unused_categories().cat.categories)
        return [
            (variable == level).astype(float).where(variable.notna()).rename(f"{variable.name}={level}")
            for level in held
            if level != reference.get(str(variable.name), held[0])
        ]

    found = [
        (one * other.to_numpy()).rename(f"{one.name}:{other.name}") for one in terms(first) for other in terms(second)
    ]
    for product in found:
        product.attrs = {PRODUCT_OF: (str(first.name), str(second.name)), PER: "interaction"}
    return found


def _varying(values: pd.Series, form: str, analysed: np.ndarray) -> pd.Series:
    if (known := values[analysed].dropna()).nunique() < 2:
        name = shorten(values.name)
        raise InputError(f"{form}({name}) is undefined: '{name}' does not vary among the samples analysed.")
    return known


def _groups(values: pd.Series, name: str, cuts: np.ndarray, side: str, written: Sequence[str]) -> pd.Series:
    below, above = ("≤", ">") if side == "left" else ("<", "≥")
    between = (f"{above} {lower} to {below} {upper}" for lower, upper in pairwise(written))
    ranges = [f"{below} {written[0]}", *between, f"{above} {written[-1]}"]
    names = _NAMES.get(len(ranges)) or [str(n + 1) for n in range(len(ranges))]
    on_or_above = values.to_numpy()[:, None] > cuts if side == "left" else values.to_numpy()[:, None] >= cuts
    codes = np.where(values.isna(), -1, on_or_above.sum(axis=1))
    groups = pd.Series(pd.Categorical.from_codes(codes, names), values.index, name=name).cat.remove_unused_categories()
    labels = {level: f"{level} ({told})" for level, told in zip(names, ranges, strict=True)}
    groups.attrs = {LABEL: str(values.name), LEVEL_LABELS: {level: labels[level] for level in groups.cat.categories}}
    return groups
