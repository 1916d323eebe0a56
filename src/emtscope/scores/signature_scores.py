"""The scores that rest on gene lists, for samples and for cells. Each gives its column and a ``note``."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from emtscope.cohort.cells import log2_genes
from emtscope.cohort.collapse import collapse
from emtscope.cohort.filtering import looks_filtered
from emtscope.cohort.model import Cells, Cohort
from emtscope.core.errors import NotComputableError
from emtscope.scores.gene_lists import Members
from emtscope.scores.gs76 import MOST_MISSING, gs76
from emtscope.scores.ks import LISTS, ks_distances, signed

_FRAGILE_SIGN = 0.02
_FEWEST_FIBROBLAST_GENES = 4
# Between the shares of KS's two lists that are present. Whole platforms differ by up to 0.17.
_MOST_UNEVEN = 0.2
_MOST_FILTERED_OUT = 0.15


class OfSamples:
    """Scores of bulk samples."""

    def __init__(self, cohort: Cohort, baseline: np.ndarray) -> None:
        """Score this cohort; 76GS is relative to its ``baseline`` samples."""
        self._cohort, self._baseline = cohort, baseline
        self.features = cohort.features[~np.isnan(np.fmax.reduce(cohort.values, axis=0, initial=np.nan))]
        """Those that have a value in some sample."""

    def gs76(self, members: Members) -> pd.DataFrame:
        """Give 76GS."""
        cohort = self._cohort
        if cohort.facts.centred and cohort.facts.scale == "linear" and np.nanmin(cohort.values) < 0:
            raise NotComputableError("the data look gene-centred on a linear scale, and cannot be logged")
        values = collapse(cohort, members.found, "mean", log2=True)
        # An empty sample would weigh on every other sample's score.
        values[np.fmax.reduce(cohort.values, axis=1) == np.fmin.reduce(cohort.values, axis=1)] = np.nan
        scores = gs76(values, values[:, members.found.index("CDH1")], self._baseline)
        centred = np.full(len(scores), bool(cohort.facts.centred))
        return _noted(
            "gs76",
            scores,
            {
                f"over {MOST_MISSING:.0%} of its genes have no value": np.isnan(scores),
                "computed without some genes that have no value": np.isnan(values).any(axis=1),
                "if the genes were scaled as well as centred, as z-scores are, its size is arbitrary": centred,
            },
        )

    def ks(self, name: str, epithelial: Members, mesenchymal: Members) -> pd.DataFrame:
        """Give KS for one pair of lists."""
        self._require_unskewed(epithelial, mesenchymal)
        # Probes are averaged on the log scale; of other values, no transformation changes the order.
        log2 = self._cohort.facts.units == "array"
        first, second = (
            collapse(self._cohort, members.found, "mean", log2=log2) for members in (epithelial, mesenchymal)
        )
        held_e, held_m = np.isfinite(first).sum(axis=1), np.isfinite(second).sum(axis=1)
        enough = (held_e >= epithelial.fewest) & (held_m >= mesenchymal.fewest)
        even = np.abs(held_e / epithelial.listed - held_m / mesenchymal.listed) <= _MOST_UNEVEN
        both = np.hstack([first, second])
        varied = np.fmax.reduce(both, axis=1) > np.fmin.reduce(both, axis=1)
        plus, minus = ks_distances(first, second)
        return _noted(
            name,
            np.where(enough & even & varied, signed(plus, minus), np.nan),
            {
                "too few of its genes have values": ~enough,
                "one list lacks far more values than the other, which skews it": ~even,
                "its genes all read the same": ~varied,
                "its sign is fragile": (np.abs(plus - minus) < _FRAGILE_SIGN)
                & (np.minimum(plus, minus) > _FRAGILE_SIGN),
            },
        )

    def _require_unskewed(self, first: Members, second: Members) -> None:
        shares = [len(members.found) / members.listed for members in (first, second)]
        filtered = min(shares) < 1 - _MOST_FILTERED_OUT and looks_filtered(self.features["gene"])
        if filtered or abs(shares[0] - shares[1]) > _MOST_UNEVEN:
            raise NotComputableError(
                f"the genes seem to have been filtered, which skews it: {len(first.found)} of {first.listed} "
                f"epithelial and {len(second.found)} of {second.listed} mesenchymal genes are left; give the "
                "unfiltered table"
            )

    def stroma(self, members: Members) -> np.ndarray | float:
        """Give the mean log2 expression of fibroblast genes."""
        facts = self._cohort.facts
        if len(members.found) < _FEWEST_FIBROBLAST_GENES or (facts.centred and facts.scale == "linear"):
            return np.nan
        return collapse(self._cohort, members.found, "mean", log2=True).mean(axis=1)


class OfCells:
    """Scores of single cells, whose matrix is walked once for all of them."""

    def __init__(self, cells: Cells, lists: Mapping[str, list[Members]]) -> None:
        """Score these cells by the lists of each score."""
        self._cells, self._lists = cells, {name: lists[name] for name in ("gs76", *LISTS)}

    @cached_property
    def _walked(self) -> dict[str, list[Any]]:
        """For each band of cells: the 76GS genes, which are weighted once all are seen, and the KS distances."""
        from emtscope.scores.cell_scores import sparse_ks_distances

        genes = pd.Index(
            sorted({gene for group in self._lists.values() for members in group for gene in members.found})
        )
        columns = {name: [genes.get_indexer(members.found) for members in group] for name, group in self._lists.items()}
        bands: dict[str, list[Any]] = {name: [] for name in (*columns, "negative")}
        for values in log2_genes(self._cells, genes.tolist()):
            bands["gs76"].append(values[:, columns["gs76"][0]])
            bands["negative"].append(values.data.min(initial=0) < 0)
            for name in LISTS:
                bands[name].append(sparse_ks_distances(values, *columns[name]))
        return bands

    def gs76(self, members: Members) -> pd.DataFrame:
        """Give 76GS."""
        from emtscope.scores.cell_scores import sparse_gs76

        return _noted("gs76", sparse_gs76(self._walked["gs76"], members.found.index("CDH1")), {})

    def ks(self, name: str, epithelial: Members, mesenchymal: Members) -> pd.DataFrame:
        """Give KS for one pair of lists."""
        if any(self._walked["negative"]):
            raise NotComputableError("the cells have negative values; give counts, or log(1 + x) of them")
        plus, minus, expressed = map(np.concatenate, zip(*self._walked[name], strict=True))
        return _noted(
            name, np.where(expressed, signed(plus, minus), np.nan), {"none of its genes is detected": ~expressed}
        )

    def stroma(self, members: Members) -> float:
        """Give no stromal score: a cell is no mixture."""
        return np.nan


def _noted(name: str, scores: np.ndarray, remarks: dict[str, np.ndarray]) -> pd.DataFrame:
    """Give each row the first remark that holds for it."""
    note = np.full(len(scores), "", dtype=object)
    for remark, rows in reversed(remarks.items()):
        note[rows] = f"{name}: {remark}"
    return pd.DataFrame({name: scores, "note": note})
