"""Tell from their values whether samples were measured or processed differently.

Biology moves some genes far and leaves the steadily expressed ones alone. Another platform moves every gene about as
much, other units move genes by their length, and another scale moves them all one way. Sizes here are in log2.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from emtscope.cohort.detect.scale import whole_share
from emtscope.cohort.model import LOG_BASE, RAW_COUNTS, Cohort, to_linear
from emtscope.genes.reference import typical

FEWEST_IN_BATCH = 3
_MANY_SAMPLES = 10
_MOST_GENES = 800
_FEWEST_STEADY, _FEWEST_GENES = 30, 200
# The shift of the median steady gene. Platforms differ by 0.5 to 1.5. Tumours and normal tissue differ by 0.3, but
# two cell lines, or a few degraded samples and the rest, by up to 0.9.
_MOST_SHIFT, _SHIFT_OF_FEW, _SHIFT, _SLIGHT_SHIFT = 1.7, 1.0, 0.5, 0.3
_SPREAD_OF_REPLICATES = 0.3
# How many times that shift the other genes that move most go: 3 to 7 between platforms, mostly over 9 in biology.
_TAIL, _SLIGHT_TAIL = 8, 5.5
# Long genes against short ones: CPM lies over 2 above TPM, and degraded RNA seldom 1.5 below intact RNA.
_LENGTH_STEP, _LENGTH_STEP_OF_ONE = 1.7, 2.0
_LEVEL_STEP = 0.7
# In a panel, the shift of the genes that vary least within the groups, as a share of the shift of the others.
_EVEN = 0.75

Split = tuple[np.ndarray, str]
"""Which samples are on one side, and the evidence."""


@dataclass(frozen=True)
class Profiles:
    """Samples by some genes in log2, each sample less its ``level``, which is the median of its steady genes."""

    steady: np.ndarray
    others: np.ndarray
    level: np.ndarray
    length_class: np.ndarray
    """Of the steady genes; all zero where too few are known, and the higher half of the features stand in."""

    def __len__(self) -> int:
        return len(self.level)

    def __getitem__(self, rows: np.ndarray) -> "Profiles":
        return Profiles(self.steady[rows], self.others[rows], self.level[rows], self.length_class)

    @cached_property
    def mean(self) -> np.ndarray:
        """The mean of each steady gene."""
        return self.steady.mean(axis=0)

    @cached_property
    def spread(self) -> float:
        """The standard deviation of the median steady gene."""
        return float(np.median(self.steady.std(axis=0, ddof=1)))


def profiles_of(cohort: Cohort) -> Profiles | None:
    """Describe the samples by genes that they all have; None if those are too few."""
    height, scale = cohort.values.sum(axis=0), cohort.facts.scale
    if (complete := np.isfinite(height)).sum() < _FEWEST_GENES:
        return None
    length_class = np.nan_to_num(typical()["length_class"].reindex(cohort.features["gene"]).to_numpy(float))
    if (steady := complete & (length_class != 0)).sum() < _FEWEST_STEADY:
        steady, length_class = height > np.median(height[complete]), length_class * 0
    kinds = steady & complete, ~steady & complete
    first, second = (np.flatnonzero(kind)[:: 1 + kind.sum() // _MOST_GENES] for kind in kinds)
    if not len(first) or not len(second):
        return None
    block = cohort.values.take(np.append(first, second), axis=1)
    if scale == "linear":
        # Values far below a sample's steady genes are mostly noise, whatever its units and depth.
        floor = np.quantile(block[:, : len(first)], 0.75, axis=1, keepdims=True) / 50
        block = np.log2(block.clip(min=0) + floor.clip(min=1e-12))
    else:
        block *= np.log2(LOG_BASE[scale])
    level = np.median(block[:, : len(first)], axis=1)
    block -= level[:, None]
    return Profiles(block[:, : len(first)], block[:, len(first) :], level, length_class[first])


def measured_differently(a: Profiles, b: Profiles, *, suspected: bool = False) -> str:
    """Give the evidence that two groups are separate batches, or ''. Less is needed if their origins differ."""
    if min(len(a), len(b)) < FEWEST_IN_BATCH:
        return ""
    change, spread = a.mean - b.mean, max(a.spread, b.spread)
    varied, known = spread >= _SPREAD_OF_REPLICATES, bool(a.length_class.any())
    many = varied and min(len(a), len(b)) >= _MANY_SAMPLES
    if not (known or many):
        return ""
    for length in np.unique(a.length_class):
        # Degraded RNA moves genes by their length.
        change[a.length_class == length] -= np.median(change[a.length_class == length])
    if not known:
        variance = a.steady.var(axis=0) + b.steady.var(axis=0)
        calm = variance < np.quantile(variance, 1 / 3)
        if not calm.any() or np.median(np.abs(change[calm])) < _EVEN * np.median(np.abs(change[~calm])):
            return ""
    # Take off what the means of so few samples differ by anyway; 0.455 is the median of a squared standard normal.
    noise = 0.455 * (a.spread**2 / len(a) + b.spread**2 / len(b))
    shift = np.sqrt(max(1e-12, np.median(change**2) - noise))
    first, second = a.others.mean(axis=0), b.others.mean(axis=0)
    higher = np.maximum(first, second)
    tail = np.quantile(np.abs(first - second)[higher >= min(-2, np.median(higher))], 0.98) / shift
    plain = shift >= max(_SHIFT if many else _SHIFT_OF_FEW, spread) and tail < _TAIL and (known or shift < _MOST_SHIFT)
    slight = suspected and shift >= max(_SLIGHT_SHIFT, 0.8 * spread) and tail < _SLIGHT_TAIL - (not varied)
    if not (plain or slight) or not are_distinct(a, b):
        return ""
    return f"genes that are usually stable differ {2**shift:.1f}-fold between them"


def are_distinct(a: Profiles, b: Profiles) -> bool:
    """Tell whether nearly every sample lies nearer to the rest of its group than to the other group."""
    for own, other in ((a, b), (b, a)):
        near, far = (((own.steady - group.mean) ** 2).sum(axis=1) for group in (own, other))
        # A mean of few samples lies close to each of them, and far from any other.
        near, far = near * len(own) / (len(own) - 1), far * len(other) / (len(other) + 1)
        if np.mean(near < far) < 0.85:
            return False
    return True


def natural_split(profiles: Profiles) -> np.ndarray | None:
    """Find two groups with empty space between them. Degradation and purity come by degrees, and leave none."""
    centred = profiles.steady - profiles.mean
    # The first principal component shows large groups, and the way to the farthest sample shows small ones.
    outward = component = centred @ centred[np.argmax((centred**2).sum(axis=1))]
    for _ in range(15):
        component = centred @ (component @ centred)
        component /= max(np.abs(component).max(), 1e-300)
    for start in (component, outward):
        place = centred @ centred[_upper_group(start)[0]].sum(axis=0)
        upper, step = _upper_group(place)
        if step and np.quantile(place[upper], 0.02) - np.quantile(place[~upper], 0.98) > 0.3 * step:
            return upper
    return None


def other_units(cohort: Cohort, profiles: Profiles) -> Split | None:
    """Find samples that hold counts among normalised ones, or that alone are corrected for gene length."""
    if cohort.facts.scale == "linear" and (counted := _counts_among_normalised(cohort.values)) is not None:
        return counted, "one holds whole counts and the other normalised values"
    if min((profiles.length_class == side).sum() for side in (1, -1)) < 20:
        return None
    long, short = (profiles.steady[:, profiles.length_class == side].mean(axis=1) for side in (1, -1))
    upper, step = _upper_group(long - short)
    if step < (_LENGTH_STEP if min(upper.sum(), (~upper).sum()) > 1 else _LENGTH_STEP_OF_ONE):
        return None
    evidence = f"long genes read {2**step:.1f} times higher in one, as in counts or CPM beside TPM or FPKM"
    return _without_degradation(profiles.steady, long - short, upper, step), evidence


def _without_degradation(steady: np.ndarray, place: np.ndarray, upper: np.ndarray, step: float) -> np.ndarray:
    """Assign anew the samples that lie between two units, as the CPM of degraded RNA does.

    Degradation follows a gene's length only roughly, and units follow it exactly. So the samples are placed along the
    part of the groups' difference in which the samples of one group do not vary.
    """
    sure = np.abs(place - np.median(place[~upper]) - step / 2) > step / 5
    if sure.all() or min((sure & upper).sum(), (sure & ~upper).sum()) < FEWEST_IN_BATCH:
        return upper
    high, low = steady[sure & upper].mean(axis=0), steady[sure & ~upper].mean(axis=0)
    within = (steady - np.where(upper[:, None], high, low))[sure]
    varying = np.linalg.svd(within[:: 1 + len(within) // 200], full_matrices=False)[2][: min(20, sure.sum() - 2)]
    direction = high - low - varying.T @ (varying @ (high - low))
    return np.where(sure, upper, (steady - (high + low) / 2) @ direction > 0)


def other_level(cohort: Cohort, profiles: Profiles) -> Split | None:
    """Find samples in which every gene reads higher. In counts that is only depth."""
    if cohort.facts.units in RAW_COUNTS or _upper_group(profiles.level)[1] < _LEVEL_STEP:
        return None
    if whole_share(cohort.values[:, :: 1 + cohort.values.shape[1] // _MOST_GENES]) == 1:
        return None
    # A few dominant genes, as in blood or liver, lower the others without changing the sum.
    total = np.log2(np.nansum(to_linear(cohort.values, cohort.facts.scale), axis=1).clip(min=1e-300))
    for measure in (total, profiles.level):
        upper, step = _upper_group(measure)
        # The genes of a panel may all follow one program, and differ so between two cell lines.
        if min(upper.sum(), (~upper).sum()) < (FEWEST_IN_BATCH if profiles.length_class.any() else _MANY_SAMPLES):
            continue
        steps = [np.median(values[upper]) - np.median(values[~upper]) for values in (profiles.level, total)]
        noise = np.sqrt((measure[upper].var(ddof=1) + measure[~upper].var(ddof=1)) / 2)
        if (
            min(steps) > _LEVEL_STEP * (1 if profiles.length_class.any() else 2)
            and step > (5 + 20 / len(upper)) * noise
        ):
            return upper, f"all genes read about {2 ** steps[0]:,.1f} times higher in one"
    return None


def _counts_among_normalised(values: np.ndarray) -> np.ndarray | None:
    some = values[:, :: 1 + values.shape[1] // _MOST_GENES]
    counted = ~(np.abs(some - some.round()) > 1e-6).any(axis=1)
    if counted.sum() < 2 or counted.all() or whole_share(some[~counted]) > 0.3:
        return None
    totals = np.nansum(values, axis=1)
    return counted if totals[~counted].max() < 1.5e6 < np.median(totals[counted]) else None


def _upper_group(values: np.ndarray) -> tuple[np.ndarray, float]:
    """Cut where the variance between two groups is greatest; give the upper one and its distance from the lower."""
    order, below = np.sort(values), np.arange(1, len(values))
    between = np.cumsum(order - order.mean())[:-1] ** 2 / (below * (len(values) - below))
    upper = values > order[np.argmax(between)]
    return upper, float(np.median(values[upper]) - np.median(values[~upper])) if upper.any() else 0.0
