"""Find the patients who are in two cohorts, as those of public series often are.

A cohort is reduced to a fingerprint of a few megabytes, so that all can be compared after their data are gone.
"""

import re
import zlib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matrix import gene_matrix, genes_of, with_own_names
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import count, shorten

_ACCESSION = re.compile(r"(?<![A-Z])(GSM\d{3,}|[SED]R[RXS]\d{6,}|SAM[NED][A-Z]?\d{6,}|TCGA[-._]\w\w[-._][A-Z\d]{4})")
_MOST_WITH_ONE_ACCESSION = 4
"""One that more samples have is no patient's, but that of a common reference."""
_SAMPLED_GENES, _KEPT_GENES, _FEWEST_GENES = 2000, 1000, 30
_FEWEST_SAMPLES = 5
_ALIKE, _IDENTICAL = 0.7, 0.999
_TIMES_NEARER = 3
"""Than the runner-up, in 1 - r. Tumours of one subtype correlate too, but none stands out from the others."""


@dataclass(frozen=True)
class Fingerprint:
    """A cohort's samples, the sample of each accession, and some genes in standard deviations from their mean."""

    samples: pd.Index
    accessions: dict[str, str]
    genes: pd.Index
    profiles: np.ndarray


def fingerprint(cohort: Dataset, rows: np.ndarray | slice = slice(None)) -> Fingerprint:
    """Keep what tells apart the samples at these rows."""
    samples = cohort.samples.iloc[rows]
    genes, profiles = pd.Index([]), np.empty((len(samples), 0))
    if isinstance(cohort, Cohort) and len(samples) >= _FEWEST_SAMPLES:
        cohort = with_own_names(cohort)
        # By a checksum of their names, all cohorts draw the same genes as far as they have them.
        genes = pd.Index(sorted(genes_of(cohort), key=lambda gene: zlib.crc32(gene.encode()))[:_SAMPLED_GENES])
        values = gene_matrix(cohort, genes, "mean", log2=not cohort.facts.centred)[rows]
        held = np.isfinite(values)
        values = np.where(held, values - np.nansum(values, axis=0) / np.maximum(held.sum(axis=0), 1), 0)
        spread = values.std(axis=0)
        kept = np.argsort(-spread, kind="stable")[: min(_KEPT_GENES, np.sum(spread > 1e-9))]
        genes, profiles = genes[kept], np.clip(values[:, kept] / spread[kept], -3, 3)
    return Fingerprint(samples.index, _accessions(samples), genes, profiles.astype(np.float32))


def shared_patients(cohorts: Mapping[str, Fingerprint]) -> pd.DataFrame:
    """Give ``cohort sample first_cohort first_sample evidence`` of each sample that an earlier cohort has too."""
    rows = []
    for (first_name, first), (name, later) in combinations(cohorts.items(), 2):
        same = [
            (later.accessions[accession], first.accessions[accession], f"both are {accession}")
            for accession in sorted(later.accessions.keys() & first.accessions.keys())
        ]
        rows += [(name, sample, first_name, *rest) for sample, *rest in (*same, *_alike(later, first))]
    table = pd.DataFrame(rows, columns=["cohort", "sample", "first_cohort", "first_sample", "evidence"])
    return table.drop_duplicates(["cohort", "sample"], ignore_index=True)


def refuse_shared(shared: pd.DataFrame, *, can_drop: bool = False) -> None:
    """Stop if ``shared_patients`` found any. ``can_drop`` says that the analysis has the option ``drop_shared``."""
    if shared.empty:
        return
    sizes, one = shared.groupby(["first_cohort", "cohort"], sort=False).size(), shared.iloc[0]
    told = "; ".join(f"{a} and {b} share {count(n, 'patient')}" for (a, b), n in sizes.head(3).items())
    first = f", or keep each in the first cohort that has them with {option('drop_shared', True)}" * can_drop
    raise InputError(
        f"{told}, who would count twice: {shorten(one['sample'])} of {one['cohort']} is {shorten(one['first_sample'])} "
        f"of {one['first_cohort']} ({one['evidence']}). Leave out one of the cohorts, or those samples by a condition "
        f"such as 'sample!={shorten(one['sample'])}' in the table's column 'where'{first}."
    )


def _accessions(samples: pd.DataFrame) -> dict[str, str]:
    """Search the samples' names, and the columns that start with accessions."""
    texts = [samples.index.astype(str)] + [
        column.astype(str)
        for _, column in samples.select_dtypes(exclude="number").items()
        if _ACCESSION.search(" ".join(map(str, column.dropna().head(5))).upper())
    ]
    found = {
        (re.sub("[._]", "-", accession), sample)
        for cells in texts
        for sample, cell in zip(samples.index, cells, strict=True)
        for accession in _ACCESSION.findall(str(cell).upper())
    }
    times = Counter(accession for accession, _ in found)
    return {accession: sample for accession, sample in sorted(found) if times[accession] <= _MOST_WITH_ONE_ACCESSION}


def _alike(later: Fingerprint, first: Fingerprint) -> list[tuple[str, str, str]]:
    """Give the pairs of samples that correlate far better than either does with any other."""
    place = first.genes.get_indexer(later.genes)
    if (place >= 0).sum() < _FEWEST_GENES:
        return []
    r = _unit_rows(later.profiles[:, place >= 0]) @ _unit_rows(first.profiles[:, place[place >= 0]]).T
    found = []
    for row in np.flatnonzero(r.max(axis=1) > _ALIKE):
        best = r[row, column := r[row].argmax()]
        runner_up = max(np.delete(r[row], column).max(), np.delete(r[:, column], row).max())
        if best > _IDENTICAL or _TIMES_NEARER * (1 - best) < 1 - runner_up:
            found.append((later.samples[row], first.samples[column], f"their expression correlates at {best:.2f}"))
    return found


def _unit_rows(rows: np.ndarray) -> np.ndarray:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-12)
