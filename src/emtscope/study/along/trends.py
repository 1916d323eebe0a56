"""Each level against the first, and the trend, in one linear model a score."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from scipy import special

from emtscope.stats.level_means import LevelMeans, level_means
from emtscope.stats.multiple import holm

TREND, ANY_DIFFERENCE, REMOVAL, BETWEEN_GROUPS = "trend", "any difference", "after removal", "trend between groups"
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
    estimate, se = both["estimate"] - both["estimate_0"], np.hypot(both["se"], both["se_0"])
    df = se**4 / (both["se"] ** 4 / both["df"] + both["se_0"] ** 4 / both["df_0"])
    reach = special.stdtrit(df, 0.975) * se
    found = {"estimate": estimate, "se": se, "lower": estimate - reach, "upper": estimate + reach, "df": df}
    found["p"] = 2 * special.stdtr(df, -np.abs(estimate / se))
    return both.assign(test=BETWEEN_GROUPS, comparison=both["group"] + f" vs {reference}", **found)[tests.columns]
