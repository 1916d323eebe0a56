"""Tell when a filter has skewed two gene lists that a score sets against each other.

A platform lacks genes more or less at random, which only adds noise. A filter by expression or by variability takes
the weak or the steady genes of each list, and so moves every sample's score.
"""

import pandas as pd

from emtscope.emt.gene_lists import Members
from emtscope.errors import NotComputableError
from emtscope.genes.reference import typical

MOST_UNEVEN = 0.2
"""Between the shares of two lists that are present. Whole platforms differ by up to 0.17."""
_MOST_FILTERED_OUT = 0.15
# By how much the usual percentile of present genes exceeds that of absent ones: over 0.25 after a filter by expression.
_KEPT_FOR_LEVEL = 0.2
# EMT genes vary, so a filter by variability keeps a far larger share of them than of all genes.
_KEPT_FOR_VARIABILITY = 1.5
_LARGEST_PANEL = 1000


def require_unskewed(first: Members, second: Members, genes: pd.Series) -> None:
    """Refuse lists of which the cohort's ``genes`` hold unlike shares, or shares that a filter chose."""
    shares = [len(members.found) / members.listed for members in (first, second)]
    filtered = min(shares) < 1 - _MOST_FILTERED_OUT and _is_filtered(genes, sum(shares) / 2)
    if filtered or abs(shares[0] - shares[1]) > MOST_UNEVEN:
        raise NotComputableError(
            f"the genes seem to have been filtered, which skews it: {len(first.found)} of {first.listed} epithelial "
            f"and {len(second.found)} of {second.listed} mesenchymal genes are left; give the unfiltered table"
        )


def _is_filtered(genes: pd.Series, share_of_lists: float) -> bool:
    percentile = typical()["percentile"]
    present = percentile.index.isin(genes)
    return len(genes) > _LARGEST_PANEL and (
        percentile[present].mean() - percentile[~present].mean() > _KEPT_FOR_LEVEL
        or share_of_lists > _KEPT_FOR_VARIABILITY * present.mean()
    )
