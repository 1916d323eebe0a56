"""Subtypes and the recurrence-like score across groups of patients."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.patients import normal_tissue, patients_of
from emtscope.cohort.grouped import left_out_notes, reasons_to_leave_out
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.stats.fisher import fisher_exact
from emtscope.stats.multiple import holm
from emtscope.subtypes.centroids import SUBTYPES

UNCALLED = "no call"
RANDOM_TABLES = 99_999
_FEWEST_IN_GROUP = 2


@dataclass(frozen=True)
class SubtypesByGroup:
    """Subtypes by the variable ``by``.

    Attributes
    ----------
    values
        ``group cms cms_nearest oncotype_like`` of the samples that count.
    counts
        ``column subtype group n total share``, where ``column`` is ``cms`` or ``cms_nearest``.
    tests
        ``column subtype test p p_holm``: for each column the subtype ``all``, then each subtype against the rest.
        Empty where the groups share patients.
    """

    by: str
    values: pd.DataFrame
    counts: pd.DataFrame
    tests: pd.DataFrame


def by_group(
    table: pd.DataFrame,
    samples: pd.DataFrame,
    groups: pd.Series,
    seed: int,
    notes: list[Note],
    *,
    patient: str | None,
    repeats: Repeats,
) -> SubtypesByGroup:
    """Count and test the tumours of ``table`` that have a group. Those without a call stay in the totals."""
    normal = normal_tissue(samples)
    reasons = reasons_to_leave_out(samples, groups.mask(normal), patient=patient, repeats=repeats)
    reasons[normal] = "normal tissue"
    notes += left_out_notes(reasons)
    values = table[["cms", "cms_nearest", "oncotype_like"]].assign(group=groups.array)[reasons == ""]
    sizes = values["group"].value_counts(sort=False).loc[lambda size: size > 0]
    if (sizes >= _FEWEST_IN_GROUP).sum() < 2:
        raise InputError(
            f"Two groups of at least {_FEWEST_IN_GROUP} tumours are needed, but '{shorten(groups.name)}' holds "
            f"{listing(f'{level} ({size})' for level, size in sizes.items()) or 'none'}. Choose another "
            f"{option('group')}."
        )
    values["group"] = values["group"].cat.remove_unused_categories()
    counts, tests = _counts_and_tests(values, np.random.default_rng(seed))
    patients = patients_of(samples, patient)[reasons == ""]
    if shared := patients[patients.duplicated()].nunique():
        told = f"The groups are not tested, as they share {count(shared, 'patient')} and are not independent."
        notes.append(caution("shared-patients", told))
        tests = tests[:0]
    return SubtypesByGroup(str(groups.name), values[["group", *values.columns[:-1]]], counts, tests)


def _counts_and_tests(values: pd.DataFrame, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    from scipy.stats import kruskal, mannwhitneyu

    counts, tests = [], []
    for column in ("cms", "cms_nearest") if values["cms_nearest"].count() else ():
        subtype = values[column].cat.add_categories(UNCALLED).fillna(UNCALLED)
        cells = values.groupby([subtype.rename("subtype"), "group"], observed=False).size()
        crossed = cells.unstack()
        total = np.tile(crossed.sum(), len(crossed))
        counts.append(cells.reset_index(name="n").assign(column=column, total=total, share=cells.to_numpy() / total))
        each = [_association(np.array([crossed.loc[s], crossed.sum() - crossed.loc[s]]), rng) for s in SUBTYPES]
        adjusted = holm(np.array([p for _, p in each]))
        tests.append((column, "all", *_association(crossed.to_numpy(), rng), np.nan))
        tests += [(column, s, *found, p) for s, found, p in zip(SUBTYPES, each, adjusted, strict=True)]
    scores = [part.to_numpy() for _, part in values["oncotype_like"].dropna().groupby(values["group"], observed=True)]
    if len(scores) > 1 and values["oncotype_like"].nunique() > 1:
        name, test = ("Mann-Whitney", mannwhitneyu) if len(scores) == 2 else ("Kruskal-Wallis", kruskal)
        tests.append(("oncotype_like", "all", name, test(*scores).pvalue, np.nan))
    counted = pd.concat(counts, ignore_index=True) if counts else None
    return (
        pd.DataFrame(counted, columns=["column", "subtype", "group", "n", "total", "share"]),
        pd.DataFrame(tests, columns=["column", "subtype", "test", "p", "p_holm"]),
    )


def _association(table: np.ndarray, rng: np.random.Generator) -> tuple[str, float]:
    """Test exactly where the table is 2 x 2; else against random tables, as cells are often too small for theory."""
    from scipy.stats import random_table

    table = table[table.any(axis=1)]
    if len(table) < 2:
        return "", np.nan
    if table.shape == (2, 2):
        return "Fisher", float(fisher_exact(*table.ravel()))
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    weights, random = 1 / np.outer(rows, columns), random_table(rows, columns, seed=rng)
    # With the margins fixed, this sum orders tables as Pearson's statistic does.
    observed = (table**2 * weights).sum() * (1 - 1e-12)
    as_far = sum(((random.rvs(RANDOM_TABLES // 9) ** 2 * weights).sum(axis=(1, 2)) >= observed).sum() for _ in range(9))
    return "chi-square, simulated", (as_far + 1) / (RANDOM_TABLES + 1)
