"""The shares of the states in each sample, and whether it holds hybrid cells or a mixture."""

import numpy as np
import pandas as pd

from emtscope.cells.calls import DOUBLET, LEUKOCYTE, PROBABILITIES, STATES

HYBRID, MIXTURE = "hybrid cells", "mixture"
SHARES = ["f_e", "f_hybrid", "f_m"]
FEWEST_CELLS = 15
LEAST_SHARE = 0.1
_DOUBLET_ALLOWANCE = 0.2


def verdict(e: float, hybrid: float, m: float) -> str:
    """Judge a sample by its shares. The more E and M cells it has, the more of its hybrids may be doublets."""
    if hybrid >= LEAST_SHARE + _DOUBLET_ALLOWANCE * e * m:
        return HYBRID
    return MIXTURE if min(e, m) >= LEAST_SHARE else "E" if e >= m else "M"


def sample_verdicts(table: pd.DataFrame, samples: pd.Series) -> pd.DataFrame:
    """Give a row to each category of ``samples``, from the cells' ``call`` and probabilities."""
    from emtscope.cells.share_kernel import state_shares

    judged, chances = table["call"].isin([*STATES, DOUBLET]).to_numpy(), table[PROBABILITIES].to_numpy()
    doublet, leukocyte = ((table["call"] == call).to_numpy() for call in (DOUBLET, LEUKOCYTE))
    found = {}
    for name, rows in rows_by_sample(samples).items():
        used = rows[judged[rows]]
        shares = state_shares(np.ascontiguousarray(chances[used])) if len(used) >= FEWEST_CELLS else np.full(3, np.nan)
        said = (verdict(*shares), None) if len(used) >= FEWEST_CELLS else (None, f"under {FEWEST_CELLS} cells to judge")
        found[name] = (*shares, said[0], len(rows), len(used), doublet[rows].sum(), leukocyte[rows].sum(), said[1])
    columns = [*SHARES, "verdict", "cells", "judged", "doublets", "leukocytes", "note"]
    return pd.DataFrame(found.values(), pd.Index(found, name="sample", dtype=object), columns)


def rows_by_sample(samples: pd.Series) -> dict[str, np.ndarray]:
    """Give the positions of each sample's cells, in the order of the categories."""
    rows = samples.groupby(samples.array, observed=True).indices
    return {name: rows[name] for name in samples.cat.categories if name in rows}
