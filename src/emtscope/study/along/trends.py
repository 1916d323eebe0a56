"""Each level against the first, and the trend, in one linear model a score."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import special

from emtscope.stats.level_means import LevelMeans, level_means
from emtscope.stats.multiple import holm

TREND, ANY_DIFFERENCE, REMOVAL, BETWEEN_GROUPS = "trend", "any difference", "after removal", "trend between groups"
GAP = "gap between groups"
LEVEL_COLUMNS = ["score", "level", "mean", "lower", "upper", "p", "p_holm"]
LEVEL_COLUMNS += ["difference", "difference_lower", "difference_upper", "n"]
TEST_COLUMNS = ["score", "test", "comparison", "estimate", "se", "lower", "upper", "df", "p"]


def fit_course(
    values: pd.DataFrame, level: pd.Series, blocks: Sequence[pd.Series], removed: Sequence[str]
) -> Iterator[tuple[pd.DataFrame, pd.DataFrame, bool]]:
    """Give the rows of the levels and of the tests, and whether levels and blocks are confounded.

    Columns of ``values`` that the same units have are fitted together.
    """
    held = values.notna()
    for names in (
        pd.Series(values.columns).groupby([held[name].to_numpy().tobytes() for name in values]).groups.values()
    ):
        scores, rows = values.columns[names], held.iloc[:, names[0]].to_numpy()
        own = level[rows].cat.remove_unused_categories()
        treated = np.flatnonzero(~own.cat.categories.isin(removed))
        if len(treated) > 1:
            codes = own.cat.codes.to_numpy()
            fit = level_means(
                values.loc[rows, scores].to_numpy(float), codes, [pd.factorize(b[rows])[0] for b in blocks]
            )
            levels = own.cat.categories.tolist()
            yield _levels(fit, scores, levels, np.bincount(codes)), _tests(fit, scores, levels, treated), fit.confounded


def _levels(fit: LevelMeans, scores: pd.Index, levels: list[str], n: np.ndarray) -> pd.DataFrame:
    each = np.eye(len(levels))
    means, against = fit.contrasts(each), fit.contrasts(each - each[0])
    later = [
        np.where(each[:, :1], np.nan, part) for part in (against.estimate, against.lower, against.upper, against.p)
    ]
    parts = [means.estimate, means.lower, means.upper, later[3], np.apply_along_axis(holm, 0, later[3]), *later[:3]]
    columns = [scores.repeat(len(levels)), levels * len(scores), *(part.T.ravel() for part in parts)]
    return pd.DataFrame(dict(zip(LEVEL_COLUMNS, [*columns, np.tile(n, len(scores))], strict=True)))


def _tests(fit: LevelMeans, scores: pd.Index, levels: list[str], treated: np.ndarray) -> pd.DataFrame:
    """Take the levels for equal steps, so that neither units nor one far time point decide the trend."""
    each, steps = np.eye(len(levels)), treated - treated.mean()
    span = ", ".join(levels[: len(treated)])
    weights = {(TREND, span): steps @ each[treated] / (steps @ steps)}
    if len(treated) < len(levels):
        weights[REMOVAL, f"{levels[-1]} vs {levels[treated[-1]]}"] = each[-1] - each[treated[-1]]
    tables = [pd.DataFrame({"test": ANY_DIFFERENCE, "comparison": span, "p": fit.any_difference(treated)})]
    for (test, comparison), row in weights.items():
        found = {name: part[0] for name, part in fit.contrasts(row[None])._asdict().items()}
        tables.append(pd.DataFrame({"test": test, "comparison": comparison, **found}))
    return pd.concat([table.assign(score=scores, df=fit.df) for table in tables])[TEST_COLUMNS]


def between_groups(tests: pd.DataFrame, reference: str) -> pd.DataFrame:
    """Compare each group's trend with that of the ``reference`` over the same levels, by Welch's t test."""
    trends = tests[tests["test"] == TREND]
    is_reference = trends["group"] == reference
    both = trends[~is_reference].merge(trends[is_reference], on=["score", "comparison"], suffixes=("", "_0"))
    found = _welch(*(both[[f"estimate{end}", f"se{end}", f"df{end}"]].to_numpy(float).T for end in ("", "_0")))
    return both.assign(test=BETWEEN_GROUPS, comparison=both["group"] + f" vs {reference}", **found)[tests.columns]


def gaps(
    values: pd.DataFrame, level: pd.Series, series: Mapping[str, np.ndarray], reference: str
) -> Iterator[pd.DataFrame]:
    """Give the level at which each group differs most clearly from the ``reference``, allowing for their number.

    Courses can run apart, or part and meet again, with the same trend.
    """

    def by_level(rows: np.ndarray) -> np.ndarray:
        grouped = values.iloc[rows].groupby(level.iloc[rows], observed=False)
        return np.array([grouped.mean(), grouped.sem(), grouped.count() - 1], dtype=float)

    scores = np.arange(values.shape[1])
    for group, rows in series.items():
        # A shared control is no difference between them.
        own, other = np.setdiff1d(rows, series[reference]), np.setdiff1d(series[reference], rows)
        if len(own) and len(other):
            first, second = by_level(own), by_level(other)
            found = _welch(first, second, np.isfinite(_welch(first, second)["p"]).sum(axis=0).clip(min=1))
            best = np.nan_to_num(found["p"], nan=2).argmin(axis=0)
            comparison = [f"{group} vs {reference} at {name}" for name in level.cat.categories[best]]
            table = pd.DataFrame({name: part[best, scores] for name, part in found.items()})
            yield table.assign(score=values.columns, test=GAP, comparison=comparison, group=group).dropna(subset="p")


def _welch(first: np.ndarray, second: np.ndarray, chances: np.ndarray | int = 1) -> dict[str, np.ndarray]:
    """Test the difference of two (estimate, se, df), with Bonferroni's correction for so many ``chances``."""
    estimate, se = first[0] - second[0], np.hypot(first[1], second[1])
    se = np.where(se > 0, se, np.nan)
    df = se**4 / (first[1] ** 4 / first[2] + second[1] ** 4 / second[2])
    reach = special.stdtrit(df, 1 - 0.025 / chances) * se
    p = np.minimum(2 * chances * special.stdtr(df, -np.abs(estimate / se)), 1)
    return {"estimate": estimate, "se": se, "lower": estimate - reach, "upper": estimate + reach, "df": df, "p": p}
