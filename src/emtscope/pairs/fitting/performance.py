"""How a new signature does: on held-out patients, on shuffled outcomes, and on the patients that made it."""

from contextlib import suppress

import numpy as np
import pandas as pd

from emtscope.core.errors import NotComputableError
from emtscope.pairs.fitting.discovery import StageGroups
from emtscope.pairs.fitting.training_group import TrainingGroup
from emtscope.pairs.signature import Signature
from emtscope.stats.concordance import Concordance, concordance
from emtscope.stats.cox import fit_cox
from emtscope.stats.normal import Z_95
from emtscope.stats.roc import roc


def without_ties(c: Concordance) -> float:
    """Give the C-index over the pairs of patients whose calls differ, which is probably what the paper printed."""
    return c.concordant / (c.concordant + c.discordant) if c.concordant + c.discordant else np.nan


def limits(c: float, se: float) -> tuple[float, float, float]:
    """Give a C-index with its 95% limits."""
    return c, max(c - Z_95 * se, 0), min(c + Z_95 * se, 1)


def summary(
    staged: StageGroups,
    group: TrainingGroup,
    risk: pd.DataFrame,
    signature: Signature,
    held_out: pd.DataFrame,
    shuffled: pd.DataFrame,
) -> pd.DataFrame:
    """Give ``statistic estimate lower upper``. For the shuffles, the limits hold their middle 95%."""
    high = risk["votes"].to_numpy(float, na_value=np.nan)[group.rows] >= (signature.threshold or 0)
    c, rows = concordance(group.time, group.event, high), dict[str, tuple[float, ...]]()
    if len(held_out):
        rows["cross_validated_c"] = limits(held_out["c"].mean(), held_out["se"].mean())
    if len(shuffled):
        rows["shuffled_c"] = tuple(shuffled["c"].quantile([0.5, 0.025, 0.975]))
        rows["shuffled_p"] = ((1 + (shuffled["c"] >= c.c).sum()) / (1 + len(shuffled)),)
    rows |= {"training_c": limits(c.c, c.se), "training_c_ties_dropped": (without_ties(c),)}
    rows |= {"training_high_risk": (high.mean(),), "training_hr": (np.nan,), "stage_auc": (np.nan,)}
    with suppress(NotComputableError):
        fit = fit_cox(group.time, group.event, high[:, None].astype(float))
        rows["training_hr"] = tuple(np.exp(fit.coef[0] + np.array([0, -Z_95, Z_95]) * fit.se[0]))
    with suppress(NotComputableError):
        votes = risk["votes"].to_numpy(float, na_value=np.nan)
        screened = (staged.late | staged.early) & np.isfinite(votes)
        area = roc(votes[screened], staged.late[screened])
        rows["stage_auc"] = area.auc, area.lower, area.upper
    return statistics_table(rows)


def statistics_table(rows: dict[str, tuple[float, ...]]) -> pd.DataFrame:
    """Give ``statistic estimate lower upper``, of rows that may lack their limits."""
    columns = ["statistic", "estimate", "lower", "upper"]
    return pd.DataFrame([dict(zip(columns, (name, *row), strict=False)) for name, row in rows.items()], columns=columns)


def thresholds(group: TrainingGroup, votes: np.ndarray) -> pd.DataFrame:
    """Give ``threshold high_risk c c_ties_dropped`` in training, from the patients by the pairs."""
    total, possible = votes.sum(axis=1), np.arange(1, votes.shape[1] + 1)
    reached = np.unique(total)
    found = [(np.sum(total >= k), concordance(group.time, group.event, total >= k)) for k in (*reached, np.inf)]
    table = pd.DataFrame([(n, c.c, without_ties(c)) for n, c in found], columns=["high_risk", "c", "c_ties_dropped"])
    return table.iloc[np.searchsorted(reached, possible)].set_axis(pd.Index(possible, name="threshold")).reset_index()
