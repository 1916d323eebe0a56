"""Refit the markers, their means, the regression and the thresholds of ``mixture`` from public cell lines.

    python scripts/refit_mixture.py [--check] [REFERENCE_DATA]

Writes mixtures/constants.json, or with --check only compares it with a new fit. Every error is measured on
mixtures of lines that took no part in choosing the panel, in its means or in the regression.
"""

import json
import re
import sys
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from refitting import PACKAGE, main
from scipy.special import ndtr

from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import read_values
from emtscope.cohort.model import Cohort
from emtscope.genes.reference import PREDICTOR_PROBES, typical
from emtscope.mixtures.curve import TRIAL_FRACTIONS, curve_between, mixed, nearest_on, on_common_scale, per_million
from emtscope.mixtures.own_references import own_curve, span_of
from emtscope.mixtures.references import error_and_threshold, markers_between, separation
from emtscope.mixtures.ridge import OF_EACH_KIND, Ridge

FILES = {
    "hpa_cell_lines": "calibration/hpa_cell_lines_tpm.tsv.gz",
    "nci60_rnaseq": "calibration/nci60_rnaseq_log2fpkm.tsv.gz",
    "nci60_u133a": "emt-metric/nci60_u133a_gcrma.tsv.gz",
    "breast_lines": "calibration/breast_lines_counts.tsv.gz",
}
TRAINING = ("hpa_cell_lines", "nci60_rnaseq")
ARRAYS = "nci60_u133a"
CANDIDATES = 400


def family(line: str) -> str:
    """Name a line alike in every data set, and its derivatives like it."""
    name = re.sub(r"^(BJ|ASC) .*", r"\1", line.split(":")[-1]).upper()
    return re.sub(r"\W|_[AD]$| MG$", "", name)


@dataclass(frozen=True, eq=False)
class Lines:
    """The public cell lines. A reference is a line whose label and EMT call agree, and no blood cancer."""

    data: Path

    @cached_property
    def cohorts(self) -> dict[str, Cohort]:
        return {name: correct_for_length(read_values([self.data / file], {}))[0] for name, file in FILES.items()}

    @cached_property
    def labels(self) -> pd.DataFrame:
        table = pd.read_csv(self.data / "calibration" / "expected.tsv.gz", sep="\t", index_col=["set", "sample"])
        label = table["origin_label"].where(table.index.get_level_values(0) == TRAINING[0], table["nci60_label"])
        blood = table.index.get_level_values(1).str.startswith("LE:")
        kind = label.where((label == table["call"]) & (label != "E/M") & ~blood)
        return table.assign(kind=kind, family=table.index.get_level_values(1).map(family))

    @cached_property
    def scale(self) -> dict[str, list[float]]:
        """Give the median over lines of log2(TPM + 1) at each percentile, with more knots in the tails."""
        hpa, knots = self.cohorts[TRAINING[0]], np.array([0, *ndtr(np.arange(-20, 39) / 10), 1])
        genes = typical().index.intersection(hpa.features["gene"].unique()).tolist()
        levels = np.median(np.quantile(np.log2(gene_matrix(hpa, genes, "highest") + 1), knots, axis=1), axis=1)
        return {"percentile": knots.round(5).tolist(), "log2": levels.round(3).tolist()}

    @cached_property
    def training(self) -> pd.DataFrame:
        """Give the reference lines' levels of the genes that could enter a panel."""
        genes = pd.Index([*typical().index, *PREDICTOR_PROBES])
        for name in TRAINING:
            genes = genes.intersection(self.cohorts[name].features["gene"].unique())
        levels = pd.concat({name: self.levels(self.cohorts[name], genes.tolist()) for name in TRAINING})
        levels = levels[self.labels["kind"].reindex(levels.index).notna()]
        return levels[separation(*self.by_kind(levels)).abs().nlargest(CANDIDATES).index]

    def levels(self, cohort: Cohort, genes: list[str]) -> pd.DataFrame:
        return on_common_scale(cohort, genes, self.scale)[0]

    def by_kind(self, levels: pd.DataFrame) -> list[pd.DataFrame]:
        return [levels[self.labels["kind"].reindex(levels.index) == kind] for kind in "EM"]

    @cache  # noqa: B019
    def panel(self, without: frozenset[str] = frozenset()) -> pd.DataFrame:
        """Choose the genes that best separate E from M, and give their means."""
        levels = self.training[~self.labels["family"].reindex(self.training.index).isin(without)]
        genes = markers_between(*self.by_kind(levels))
        return levels[genes].groupby(self.labels["kind"].reindex(levels.index)).mean().T

    def of_kind(self, name: str, kind: str) -> list[str]:
        return self.labels.loc[name].query("kind == @kind").index.tolist()

    @cached_property
    def known(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the two families of each training pair, and its mixtures' levels of the candidate genes."""
        pairs = [(name, pair) for name in TRAINING for pair in self.pairs(name)]
        levels = [self.candidates_mixed(name, pair).to_numpy() for name, pair in pairs]
        return np.array([list(map(family, pair)) for _, pair in pairs]), np.array(levels)

    @cache  # noqa: B019
    def candidates_mixed(self, name: str, pair: tuple[str, str]) -> pd.DataFrame:
        genes = self.training.columns.tolist()
        return pd.DataFrame(self.mixed(name, pair, genes), columns=genes)

    def ridge(self, without: frozenset[str] = frozenset()) -> Ridge:
        """Regress on the best markers of each kind, which lead the panel's two halves."""
        panel, (families, levels) = self.panel(without), self.known
        top = panel.groupby(panel["E"] < panel["M"]).head(OF_EACH_KIND).max(axis=1)
        levels = levels[:, :, self.training.columns.get_indexer(top.index)][
            ~np.isin(families, list(without)).any(axis=1)
        ]
        return Ridge.fitted(top, np.concatenate(levels), np.tile(TRIAL_FRACTIONS, len(levels)))

    def held_out(self, name: str, pairs: list[tuple[str, str]]) -> np.ndarray:
        """Give the curve's fractions, the distances and the regression's fractions, fitted on the other lines."""
        results = []
        for pair in pairs:
            without, levels = frozenset(map(family, pair)), self.candidates_mixed(name, pair)
            panel, ridge = self.panel(without), self.ridge(without)
            curve = curve_between(panel["E"].to_numpy(), panel["M"].to_numpy())
            along, distance = nearest_on(curve, levels[panel.index].to_numpy())
            results.append((along, distance, ridge.fractions(levels[ridge.genes].to_numpy(), along)))
        return np.swapaxes(results, 0, 1)

    def on_another_platform(self, name: str, references: str) -> np.ndarray:
        """Give fractions, and distances as shares of the curve's span, against the same two lines in ``references``."""
        shares, genes, results = self.shares[references], self.cohorts[name].features["gene"], []
        for pair in sorted(set(self.pairs(name)) & set(self.pairs(references))):
            curve = own_curve(shares, *shares.samples.index.get_indexer(pair)[:, None], genes, self.scale)
            found, distance = nearest_on(curve.to_numpy(), self.mixed(name, pair, curve.columns.tolist()))
            results.append((found, distance / span_of(curve)))
        return np.swapaxes(results, 0, 1)

    @cached_property
    def shares(self) -> dict[str, Cohort]:
        return {name: per_million(cohort) for name, cohort in self.cohorts.items()}

    def mixed(self, name: str, pair: tuple[str, str], genes: list[str]) -> np.ndarray:
        shares = self.shares[name]
        return self.levels(mixed(shares, [shares.values[shares.samples.index.get_indexer(pair)]]), genes).to_numpy()

    def pairs(self, name: str) -> list[tuple[str, str]]:
        return list(product(self.of_kind(name, "E"), self.of_kind(name, "M")))


def fit(data: Path) -> dict[Path, str]:
    lines = Lines(data)

    def measured(*results: np.ndarray) -> dict[str, float]:
        found, distances, *regressed = np.concatenate(results, axis=1)
        figures = error_and_threshold(found, distances)
        if regressed:
            figures["ridge_error"] = error_and_threshold(regressed[0], distances)["error"]
        return {name: round(value, 3) for name, value in figures.items()}

    ridge = lines.ridge()
    kinds = lines.labels.reindex(lines.training.index).groupby("kind")["family"].nunique()
    constants = {
        "lines": [int(kinds["E"]), int(kinds["M"])],
        "held_out": {
            "built-in": {
                platform: measured(*(lines.held_out(name, lines.pairs(name)) for name in names))
                for platform, names in (("RNA-seq", TRAINING), ("arrays", [ARRAYS]))
            },
            "same lines": measured(
                lines.on_another_platform(ARRAYS, TRAINING[1]), lines.on_another_platform(TRAINING[1], ARRAYS)
            ),
        },
        "panel": {gene: means.round(3).tolist() for gene, means in lines.panel().iterrows()},
        "ridge": {
            "genes": ridge.genes,
            "top": ridge.top.round(3).tolist(),
            "mean": ridge.mean.round(6).tolist(),
            "covariance": ridge.covariance.round(6).tolist(),
        },
        "scale": lines.scale,
    }
    text = re.sub(r"\[[^][]*\]", lambda numbers: json.dumps(json.loads(numbers[0])), json.dumps(constants, indent=2))
    return {PACKAGE / "mixtures" / "constants.json": text + "\n"}


if __name__ == "__main__":
    sys.exit(main(fit, __doc__))
