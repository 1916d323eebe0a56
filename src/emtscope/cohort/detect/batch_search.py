"""Find the batches among a cohort's samples, so that no analysis pools them unsaid."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.barcodes import tcga
from emtscope.cohort.detect.differences import (
    FEWEST_IN_BATCH,
    Profiles,
    Split,
    are_distinct,
    measured_differently,
    natural_split,
    other_level,
    other_units,
    profiles_of,
)
from emtscope.cohort.detect.scale import unlike_expression
from emtscope.cohort.model import Cohort
from emtscope.io.expression.merge import FILE_COLUMN

_ACCESSION = re.compile(r"(GSM|[SED]RR)(\d{4,9})(?!\d)")
# The samples of one submission to GEO or SRA are numbered almost in a row.
_FAR_APART = 20_000
_MOST_GROUPS = 12
_FEWEST_AMONG_MANY = 12
# The share of features that one cohort has and another lacks.
_OTHER_GENES, _OTHER_PANEL = 0.003, 0.25


def find_batches(cohort: Cohort) -> tuple[np.ndarray, str]:
    """Number each sample's batch from 1, and give the evidence for the first division; '' if there is one batch."""
    batch = np.ones(len(cohort.samples), dtype=int)
    if (split := _split(cohort)) is None:
        return batch, ""
    side, evidence = split
    batch[side], batch[~side] = find_batches(cohort.select(side))[0], -find_batches(cohort.select(~side))[0]
    return pd.factorize(batch)[0] + 1, evidence


def _split(cohort: Cohort) -> Split | None:
    # Empty and failed samples are no batch, and would hide the genes that the others share.
    held = np.isfinite(some := cohort.values[:, :: 1 + len(cohort.features) // 2000]) & (some != 0)
    varied = np.fmax.reduce(some, axis=1) > np.fmin.reduce(some, axis=1)
    sound = varied & (held.sum(axis=1) > np.median(held.sum(axis=1)) / 50)
    if (split := _split_among(cohort, sound)) is None:
        return None
    # Nor are a few samples that the methods leave out anyway.
    odd = unlike_expression(cohort.values, cohort.features["gene"].to_numpy())
    return _split_among(cohort, sound & ~odd) if 0 < odd.mean() < 1 / 3 else split


def _split_among(cohort: Cohort, chosen: np.ndarray) -> Split | None:
    cohort = cohort.select(chosen)
    if chosen.sum() < 2:
        return None
    if (profiles := profiles_of(cohort)) is None:
        split = _by_genes_alone(np.isnan(cohort.values))
    else:
        split = (
            _by_origin(cohort, profiles)
            or other_units(cohort, profiles)
            or _by_profile(profiles)
            or other_level(cohort, profiles)
        )
    if split is None:
        return None
    side = np.zeros(len(chosen), dtype=bool)
    side[chosen] = split[0]
    return side, split[1]


def _by_origin(cohort: Cohort, profiles: Profiles) -> Split | None:
    """Compare the samples of different files, archives or lists of genes."""
    archives, missing = _archives(cohort.samples.index), np.isnan(cohort.values)
    origins = pd.DataFrame({"archive": archives, "missing": missing.sum(axis=1)})
    origins["file"] = cohort.samples[FILE_COLUMN].astype(str).to_numpy() if FILE_COLUMN in cohort.samples else ""
    for keys in (["file", "archive"], ["missing"]):
        for a, b in _pairs([np.asarray(rows) for rows in origins.groupby(keys).indices.values()]):
            evidence = measured_differently(profiles[a], profiles[b], suspected="file" in keys)
            if not evidence and (unshared := _unshared(missing[a], missing[b])) > _OTHER_GENES * missing.shape[1]:
                evidence = f"{unshared:,} features have values in only one, and the others tell them apart too"
            if not evidence and set(archives[a]).isdisjoint(archives[b]):
                evidence = "their names come from different studies, and their values tell them apart too"
            if evidence and are_distinct(profiles[a], profiles[b]):
                return _nearer(profiles, a, b), evidence
    return None


def _by_genes_alone(missing: np.ndarray) -> Split | None:
    """Where samples share too few genes to be compared, find those that were measured on another panel."""
    gaps = pd.Series(missing.sum(axis=1))
    for a, b in _pairs([np.asarray(rows) for rows in gaps.groupby(gaps).indices.values()]):
        if (unshared := _unshared(missing[a], missing[b])) > max(20, _OTHER_PANEL * missing.shape[1]):
            to_a, to_b = ((missing != missing[group[0]]).sum(axis=1) for group in (a, b))
            return to_a < to_b, f"{unshared:,} features have values in only one"
    return None


def _unshared(a: np.ndarray, b: np.ndarray) -> int:
    """Count the features that only one group has, unless scattered gaps could explain them."""
    unshared = (a.all(axis=0) & ~b.any(axis=0) | b.all(axis=0) & ~a.any(axis=0)).sum()
    scattered = sum((group.any(axis=0) & ~group.all(axis=0)).sum() for group in (a, b))
    return int(unshared) if unshared > scattered / 2 else 0


def _archives(names: pd.Index) -> np.ndarray:
    """Tell apart TCGA's barcodes, each run of accessions, and all other names."""
    archives = np.array(["TCGA" if tcga(str(name)) else "" for name in names], dtype=object)
    found = sorted((hit[1], int(hit[2]), i) for i, name in enumerate(names) if (hit := _ACCESSION.match(str(name))))
    run, last = "", ("", 0)
    for prefix, number, i in found:
        if prefix != last[0] or number - last[1] > _FAR_APART:
            run = f"{prefix}{number}"
        archives[i], last = run, (prefix, number)
    return archives


def _by_profile(profiles: Profiles) -> Split | None:
    """Compare the groups into which the samples fall by themselves, dividing them again while they do."""
    groups, whole = [np.arange(len(profiles))], list[np.ndarray]()
    while groups and len(groups) + len(whole) < _MOST_GROUPS:
        group = groups.pop(0)
        if len(group) < 2 * FEWEST_IN_BATCH or (upper := natural_split(profiles[group])) is None:
            whole.append(group)
            continue
        sides = [group[upper], group[~upper]]
        others, groups = groups + whole, groups + sides
        for a, b in [sides, *((side, other) for side in sides for other in others)]:
            # A few poor samples in a large cohort are no batch.
            if min(len(a), len(b)) < min(_FEWEST_AMONG_MANY, len(profiles) / 10):
                continue
            if evidence := measured_differently(profiles[a], profiles[b]):
                return _nearer(profiles, a, b), evidence
    return None


def _pairs(groups: list[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
    large = sorted((group for group in groups if len(group) >= FEWEST_IN_BATCH), key=len, reverse=True)
    return list(combinations(large[:_MOST_GROUPS], 2))


def _nearer(profiles: Profiles, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Put every other sample on the side of the group that it is more like."""
    to_a, to_b = (((profiles.steady - profiles[group].mean) ** 2).sum(axis=1) for group in (a, b))
    side = to_a < to_b
    side[a], side[b] = True, False
    return side
