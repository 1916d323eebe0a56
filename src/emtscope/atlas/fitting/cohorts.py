"""The cohorts of an atlas: their names, their clinical tables and their usable samples."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.clinical.join import join_tables
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.detect.scale import unlike_expression
from emtscope.cohort.lengths import corrected_with_note, has_lengths, to_units
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.wording import count, listing
from emtscope.pathways.levels import Levels, require_comparable_genes
from emtscope.tables.table import make_unique

FEWEST_IN_COHORT = 10
_ENDINGS = re.compile(r"(\.(tsv|csv|txt|gct|xlsx?|h5ad|gz))+$", re.IGNORECASE)


def cohort_names(paths: Sequence[Path]) -> list[str]:
    """Name cohorts after their files, or after their folders where the files' names repeat."""
    names = [_ENDINGS.sub("", path.name) or path.resolve().name for path in paths]
    folders = [path.resolve().parent.name for path in paths]
    return make_unique(folders if len(set(folders)) == len(paths) > len(set(names)) else names)


def share_out(
    cohorts: Sequence[Dataset], tables: Sequence[tuple[str, pd.DataFrame]], *, id: str | None, patient: str | None
) -> list[dict[str, pd.DataFrame]]:
    """Give each cohort the tables that describe its samples.

    With a table for each cohort they pair up in order, if they can: cohorts may number their samples alike.
    """

    def refusal(cohort: Dataset, chosen: Mapping[str, pd.DataFrame]) -> InputError | None:
        try:
            join_tables(cohort.samples, chosen, id=id, patient=patient)
        except InputError as error:
            return error
        return None

    pairs = [{name: table} for name, table in tables]
    if len(pairs) == len(cohorts) and not any(map(refusal, cohorts, pairs)):
        return pairs
    shares: list[dict[str, pd.DataFrame]] = [{} for _ in cohorts]
    for table in pairs:
        refusals = [refusal(cohort, share | table) for cohort, share in zip(cohorts, shares, strict=True)]
        if None not in refusals and refusals[0] is not None:
            raise refusals[0]
        takers = [cohort.samples.index for cohort, refused in zip(cohorts, refusals, strict=True) if not refused]
        if len(twice := (names := takers[0].append(takers[1:]))[names.duplicated()]):
            raise InputError(
                f"{next(iter(table))} fits several cohorts that name samples alike ({listing(twice, 3)}), so its rows "
                "could mean either. Give one --clinical for each cohort, in order; the same file if the samples are."
            )
        for share, refused in zip(shares, refusals, strict=True):
            share |= {} if refused else table
    return shares


def usable(dataset: Dataset, corrects_input: bool, notes: list[str]) -> Levels:
    """Refuse a cohort that cannot be ranked, and leave out its empty and failed samples."""
    cohort = bulk_samples(dataset)
    require_comparable_genes(cohort)
    values = cohort.values
    held = np.isfinite(values).sum(axis=1)
    sound = (np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1)) & (held >= np.median(held) / 2)
    sound &= ~unlike_expression(values, cohort.features["gene"].to_numpy())
    conversion = list[str]()
    cohort = to_be_ranked(cohort, corrects_input, conversion)
    notes += [f"{cohort.facts.source}: {note}" for note in conversion]
    return keeping(cohort, sound, notes)


def to_be_ranked(cohort: Cohort, corrects_input: bool, notes: list[str]) -> Cohort:
    """Correct counts for gene length; unless the atlas ``corrects_input``, only by lengths that came with them."""
    if corrects_input:
        return corrected_with_note(cohort, notes)
    if has_lengths(cohort):
        try:
            cohort = to_units(cohort, "fpkm")
            notes.append("Counts were divided by gene length before ranking.")
        except InputError:
            # Some count tables list each gene's span, introns and all.
            if cohort.facts.lengths_given:
                raise
    return cohort


def keeping(cohort: Cohort, keep: np.ndarray, notes: list[str]) -> Levels:
    """Keep some samples, if enough are left."""
    if not keep.all():
        notes.append(
            f"Left out {count((~keep).sum(), 'sample')} of {cohort.facts.source} with too few genes, or genes in no "
            f"usual order: {listing(cohort.samples.index[~keep], 3)}."
        )
    if keep.sum() < FEWEST_IN_COHORT:
        raise NotComputableError(
            f"{cohort.facts.source} has {count(keep.sum(), 'usable sample')}, and a cohort of an atlas needs "
            f"{FEWEST_IN_COHORT}. Give one table or folder for each cohort, and use 'atlas place' for a few samples."
        )
    return Levels(cohort.select(keep))
