"""Survival curves of groups, and log-rank tests between them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from emtscope.clinical.derived import LEVEL_LABELS
from emtscope.clinical.outcome.read import Outcome
from emtscope.core.choices import Interval, Ties
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.wording import count, shorten
from emtscope.outcomes.regression import cox_model
from emtscope.stats.kaplan_meier import kaplan_meier
from emtscope.stats.logrank import logrank
from emtscope.stats.multiple import benjamini_hochberg, holm

_KM_COLUMNS = ["group", "time", "at_risk", "survival", "lower", "upper", "se", "events", "censored"]


@dataclass(frozen=True)
class Curves:
    """Kaplan-Meier estimates by the variable named in ``by``, which is empty for one curve of everyone."""

    by: str
    km: pd.DataFrame
    medians: pd.DataFrame
    logrank: pd.DataFrame
    """All groups together, then each pair; no rows for a single group."""
    interval: Interval
    time_name: str
    time_unit: str
    notes: tuple[Note, ...]
    ratios: pd.DataFrame | None
    """``group reference hr lower upper p``: each group against the reference, unadjusted but within any strata."""
    labels: Mapping[str, str]
    """The groups of a number with their ranges, as in 'high (> 60)'."""
    max_time: float | None
    """Where the figure ends. Every estimate and test uses all of the follow-up."""


def compare_curves(
    outcome: Outcome,
    group: pd.Series | None = None,
    *,
    strata: pd.Series | None = None,
    interval: Interval = "log",
    reference: str | None = None,
    ties: Ties = "efron",
    max_time: float | None = None,
) -> Curves:
    """Estimate a curve for each level of ``group``. It and ``strata`` are categories, a value a used patient."""
    by, labels = ("", {}) if group is None else (str(group.name), group.attrs.get(LEVEL_LABELS, {}))
    ratios = None if group is None else _ratios(outcome, group, strata, reference, ties)
    group = pd.Series(pd.Categorical(["all"] * len(outcome.time))) if group is None else group
    known = group.notna().to_numpy() & (True if strata is None else strata.notna().to_numpy())
    notes = []
    if not known.all():
        notes.append(
            Note(
                "curves-missing-values",
                f"The curves leave out {count((~known).sum(), 'patient')} without a group or stratum.",
            )
        )
    group = group[known].cat.remove_unused_categories()
    time, event, code, names = (
        outcome.time[known],
        outcome.event[known],
        group.cat.codes.to_numpy(int),
        group.cat.categories,
    )
    layer = None if strata is None else strata[known].cat.codes.to_numpy(int)

    curves = {name: kaplan_meier(time[code == i], event[code == i], interval=interval) for i, name in enumerate(names)}
    km = pd.concat(
        [pd.DataFrame(asdict(curve)).assign(group=name) for name, curve in curves.items()], ignore_index=True
    )
    medians = pd.DataFrame(
        [(name, curve.at_risk[0], curve.events.sum(), *curve.median()) for name, curve in curves.items()],
        columns=["group", "n", "events", "median", "lower", "upper"],
    )
    tests = []
    if len(names) > 1:
        overall = logrank(time, event, code, layer)
        medians["expected"] = overall.expected
        tests.append(("all", overall.chisq, overall.df, overall.p))
        for a, b in combinations(range(len(names)), 2):
            two = (code == a) | (code == b)
            pair = logrank(time[two], event[two], (code[two] == b).astype(int), None if layer is None else layer[two])
            tests.append((f"{names[a]} vs {names[b]}", pair.chisq, pair.df, pair.p))
    elif by:
        notes.append(Note("one-group", f"All patients have the same '{shorten(by)}', so there is nothing to compare."))
    table = pd.DataFrame(tests, columns=["comparison", "chisq", "df", "p"])
    pairwise = table["p"].to_numpy(float, copy=True)
    pairwise[:1] = np.nan
    table = table.assign(p_holm=holm(pairwise), p_bh=benjamini_hochberg(pairwise))
    named = (outcome.time_name, outcome.time_unit)
    return Curves(by, km[_KM_COLUMNS], medians, table, interval, *named, tuple(notes), ratios, labels, max_time)


def _ratios(
    outcome: Outcome, group: pd.Series, strata: pd.Series | None, reference: str | None, ties: Ties
) -> pd.DataFrame | None:
    stated = {} if reference is None else {str(group.name): reference}
    try:
        cox = cox_model(outcome, [group], strata=strata, reference=stated, ties=ties)
    except NotComputableError:
        return None
    if None in (groups := [term.level for term in cox.design.terms]):
        return None
    return cox.terms.assign(group=groups)[["group", "reference", "hr", "lower", "upper", "p"]]
