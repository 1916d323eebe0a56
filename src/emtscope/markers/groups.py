"""Compare scores across groups of samples by rank tests."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from emtscope.stats.multiple import holm
from emtscope.wording import listing

FEWEST_IN_GROUP = 2
_FEWEST_MATCHED = 5
_MOST_GROUPS_IN_PAIRS = 10


@dataclass(frozen=True)
class GroupComparison:
    """Scores by the variable ``by``: the ``values`` that were compared, their ``summary``, and the ``tests``."""

    by: str
    values: pd.DataFrame
    """The column ``group``, then a column a score."""
    summary: pd.DataFrame
    tests: pd.DataFrame
    notes: tuple[str, ...]

    def tested_medians(self, score: str) -> pd.Series:
        """Give the medians of the groups that are large enough to be tested."""
        rows = self.summary[(self.summary["score"] == score) & (self.summary["n"] >= FEWEST_IN_GROUP)]
        return rows.set_index("group")["median"]


def compare_groups(scores: pd.DataFrame, group: pd.Series, patient: pd.Series | None) -> GroupComparison:
    """Test each column of ``scores`` across all groups, then across each pair.

    A patient's samples in one group are averaged. Where most patients stand in every group, the tests are matched.
    Without ``patient`` the rows are cells, which are not independent of each other, and are only summarised.
    """
    rows = scores.reset_index(drop=True).assign(group=group.array)[group.notna().to_numpy()]
    if patient is None:
        values = rows.assign(patient=rows.index)
    else:
        values = (
            rows.assign(patient=patient.to_numpy()[rows.index])
            .groupby(["group", "patient"], observed=True)
            .mean()
            .reset_index()
        )
    values["group"] = values["group"].cat.remove_unused_categories()
    notes = ["Samples of one patient in one group were averaged."] if len(values) < len(rows) else []
    if patient is None:
        notes.append("The groups are not tested, as cells of one sample are not independent. Test with --pseudobulk.")
    elif len(single := values["group"].value_counts().loc[lambda size: size < FEWEST_IN_GROUP]):
        notes.append(f"Groups of one sample are left out of the tests: {listing(single.index)}.")
    shared = bool(values["patient"].duplicated().any())

    summaries, tests = [], []
    for score in scores:
        by_group = values.groupby("group", observed=True)[score]
        quartiles = {name: by_group.quantile(q) for name, q in (("median", 0.5), ("q1", 0.25), ("q3", 0.75))}
        summaries.append(pd.DataFrame({"score": score, "n": by_group.count(), **quartiles, "mean": by_group.mean()}))
        if patient is None:
            continue
        samples = {
            name: part.set_index("patient")[score].dropna()
            for name, part in values.groupby("group", observed=True)
            if part[score].count() >= FEWEST_IN_GROUP
        }
        if len(samples) < 2:
            continue
        pairs = list(combinations(samples, 2)) if 2 < len(samples) <= _MOST_GROUPS_IN_PAIRS else []
        found = [_test(list(samples.values()), shared), *(_test([samples[a], samples[b]], shared) for a, b in pairs)]
        adjusted = [np.nan, *holm(np.array([p for *_, p in found[1:]]))]
        for name, result, p_holm in zip(["all", *(f"{a} vs {b}" for a, b in pairs)], found, adjusted, strict=True):
            tests.append((score, name, *result, p_holm))
    table = pd.DataFrame(tests, columns=["score", "comparison", "test", "n", "statistic", "p", "p_holm"])
    if shared and table["test"].isin(["Mann-Whitney", "Kruskal-Wallis"]).any():
        notes.append("Some patients stand in several groups; too few to match, so their samples count as independent.")
    summary = pd.concat(summaries).reset_index()[["score", "group", "n", "median", "q1", "q3", "mean"]]
    return GroupComparison(str(group.name), values.drop(columns="patient"), summary, table, tuple(notes))


def _test(samples: list[pd.Series], shared: bool) -> tuple[str, int, float, float]:
    matched = pd.concat(samples, axis=1, join="inner").to_numpy().T if shared else np.empty((0, 0))
    if matched.shape[1] >= max(_FEWEST_MATCHED, max(map(len, samples)) / 2):
        name, test = (
            ("Wilcoxon signed-rank", stats.wilcoxon) if len(samples) == 2 else ("Friedman", stats.friedmanchisquare)
        )
        columns, varied = list(matched), np.ptp(matched, axis=0).any()
    else:
        name, test = ("Mann-Whitney", stats.mannwhitneyu) if len(samples) == 2 else ("Kruskal-Wallis", stats.kruskal)
        columns = [sample.to_numpy() for sample in samples]
        varied = np.ptp(np.concatenate(columns)) > 0
    statistic, p = test(*columns)[:2] if varied else (np.nan, np.nan)
    return name, sum(map(len, columns)), float(statistic), float(p)
