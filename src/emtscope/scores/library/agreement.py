"""How alike the scores order the samples."""

import pandas as pd

from emtscope.scores.score import Scores
from emtscope.scores.stroma import STROMA

_FEWEST, _MOST = 10, 20_000


def correlations(scores: Scores) -> pd.DataFrame:
    """Give Spearman's correlations of the scores, each turned so that high is mesenchymal."""
    table = scores.table[scores.available]
    table = table.iloc[:: len(table) // _MOST + 1].loc[:, lambda kept: kept.nunique() > 1]
    signs = [1 if scores.methods[name].programme else scores.methods[name].direction for name in table]
    return (table * signs).corr("spearman", min_periods=_FEWEST).dropna(how="all").dropna(axis=1, how="all")


def with_stroma(scores: Scores) -> pd.Series:
    """Give each score's Spearman correlation with the stromal score; nothing unless these are bulk tumours."""
    if scores.sample_type != "tumour" or STROMA not in scores.table or scores.table[STROMA].nunique() < _FEWEST:
        return pd.Series(dtype=float)
    table = scores.table[[STROMA, *scores.available]]
    return table.corr("spearman", min_periods=_FEWEST)[STROMA].drop(STROMA).dropna()
