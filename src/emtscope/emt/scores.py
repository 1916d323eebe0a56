"""All EMT scores of a cohort. One that cannot be computed is missing with its reason, and the others still come."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from emtscope.choices import Calibration, SampleType
from emtscope.cohort import Cohort, Facts
from emtscope.emt.gene_lists import Members, coverage_table, find_members
from emtscope.emt.gs76 import MOST_MISSING, gs76
from emtscope.emt.ks import LISTS, ks_distances, signed
from emtscope.emt.model import PREDICTORS
from emtscope.emt.mu import mu_scores
from emtscope.errors import InputError, NotComputableError
from emtscope.genes.signatures import FIBROBLAST, GS76, Gene
from emtscope.prepare.collapse import collapse
from emtscope.prepare.frames import Expression, as_cohort
from emtscope.prepare.options import InputOptions, check_choice
from emtscope.wording import listing

LABELS = {"mu": "mu", "gs76": "76GS", "ks_tumour": "KS (tumour list)", "ks_cell_line": "KS (cell-line list)"}
COLUMNS = [
    "mu", "p_e", "p_hybrid", "p_m", "call", "gs76", "ks_tumour", "ks_cell_line", "note",
    "eta", "firmness", "shift_to_flip", "cldn7", "vim", "cdh1", "clipped", "stroma",
]  # fmt: skip
_FRAGILE_SIGN = 0.02
_FEWEST_FIBROBLAST_GENES = 4


@dataclass(frozen=True)
class Scores:
    """The scores of a cohort.

    Attributes
    ----------
    table
        A row a sample, with the columns of ``scores.tsv``.
    coverage
        For each gene list, the genes found, renamed and missing.
    calibration
        Its ``name``, and what it used: the offset and normalizers, or the number of reference genes.
    unavailable
        For each score that no sample has, the reason.
    facts
        What was concluded about the input.
    """

    table: pd.DataFrame
    coverage: pd.DataFrame
    calibration: dict[str, Any]
    unavailable: dict[str, str]
    facts: Facts

    @property
    def available(self) -> list[str]:
        """The scores that at least one sample has."""
        return [name for name in LABELS if name not in self.unavailable]


def score(
    data: Expression,
    *,
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | None = None,
    **options: Unpack[InputOptions],
) -> Scores:
    """Score EMT in every sample by mu (George et al. 2017), 76GS (Byers et al. 2013) and KS (Tan et al. 2014).

    mu under rank calibration and KS depend on the sample alone; 76GS and the offset are relative to the cohort.

    Parameters
    ----------
    data
        An AnnData, or a DataFrame with genes in either rows or columns.
    calibration
        How CLDN7, VIM and CDH1 are put on the scale that mu was trained on.
    offset_reference
        Mean log2 values of the normalizer genes in NCI-60, for ``calibration='offset'``.
    **options
        ``units``, ``scale``, ``species``, ``orientation``, ``platform`` and ``keep_ids``, as for ``read_expression``.

    Raises
    ------
    NotComputableError
        If no sample has any score.
    """
    check_choice("calibration", calibration, Calibration)
    if offset_reference is not None and calibration != "offset":
        raise InputError("An offset reference is used only by --calibration offset. Give both, or neither.")
    cohort = as_cohort(data, options)
    lists = _gene_lists(cohort.features)
    details: dict[str, Any] = {"name": calibration}

    def mu() -> pd.DataFrame:
        _require_comparable_genes(cohort.facts)
        if cohort.facts.single_cell:
            raise NotComputableError("dropout makes it meaningless for single cells; use --pseudobulk")
        table, found = mu_scores(cohort, calibration, offset_reference)
        details.update(found)
        return table

    methods: dict[str, Callable[[], pd.DataFrame]] = {
        "mu": mu,
        "gs76": lambda: _gs76(cohort, lists["gs76"][0]),
        "ks_tumour": lambda: _ks(cohort, "ks_tumour", *lists["ks_tumour"]),
        "ks_cell_line": lambda: _ks(cohort, "ks_cell_line", *lists["ks_cell_line"]),
    }
    parts, unavailable = {}, {}
    for name, method in methods.items():
        try:
            parts[name] = method()
        except NotComputableError as error:
            parts[name] = pd.DataFrame({name: np.nan, "note": f"{name}: {error}"}, index=range(len(cohort.samples)))
        if parts[name][name].isna().all():
            unavailable[name] = parts[name]["note"].iloc[0].removeprefix(f"{name}: ")
    if len(unavailable) == len(methods) and not parts["mu"].get("call", pd.Series()).notna().any():
        raise NotComputableError(_nothing_computable(cohort, unavailable))

    table = pd.concat([part.drop(columns="note") for part in parts.values()], axis=1)
    table["note"] = _joined([part["note"] for part in parts.values()])
    table["stroma"] = _stroma(cohort, lists["stroma"][0])
    coverage = coverage_table([members for group in lists.values() for members in group])
    return Scores(
        table.reindex(columns=COLUMNS).set_axis(cohort.samples.index), coverage, details, unavailable, cohort.facts
    )


def main_scores(scores: Scores, sample_type: SampleType) -> list[str]:
    """Give the available scores, with only the KS list that suits the samples if that one is available."""
    suited, other = ("ks_tumour", "ks_cell_line") if sample_type == "tumour" else ("ks_cell_line", "ks_tumour")
    return [name for name in scores.available if name != other or suited not in scores.available]


def _gene_lists(features: pd.DataFrame) -> dict[str, list[Members]]:
    lists = {
        "mu": {"mu predictor": tuple(Gene(gene, gene) for gene in PREDICTORS)},
        "gs76": {"76GS": GS76},
        **{name: {f"{label} epithelial": e, f"{label} mesenchymal": m} for name, (label, e, m) in LISTS.items()},
        "stroma": {"fibroblast": FIBROBLAST},
    }
    return {name: [find_members(*entry, features) for entry in group.items()] for name, group in lists.items()}


def _require_comparable_genes(facts: Facts) -> None:
    if facts.centred:
        raise NotComputableError("the data look gene-centred, so genes cannot be compared; give uncentred values")


def _gs76(cohort: Cohort, members: Members) -> pd.DataFrame:
    if "CDH1" not in members.found:
        raise NotComputableError("CDH1 is missing from the data")
    members.require_enough()
    if cohort.facts.centred and cohort.facts.scale == "linear" and np.nanmin(cohort.values) < 0:
        raise NotComputableError("the data look gene-centred on a linear scale, and cannot be logged")
    values = collapse(cohort, members.found, "mean", log2=True)
    cdh1 = values[:, members.found.index("CDH1")]
    # An empty sample would weigh on every other sample's score.
    values[np.fmax.reduce(cohort.values, axis=1) == np.fmin.reduce(cohort.values, axis=1)] = np.nan
    values = values[:, np.isfinite(values).any(axis=0)] if np.isfinite(values).any() else values
    gaps = np.isnan(values).sum(axis=1)
    scores = gs76(values, cdh1)
    spread = pd.DataFrame(values).std()
    standardised = bool(cohort.facts.centred) and spread.between(0.8, 1.25).mean() > 0.9
    note = np.select(
        [np.isnan(scores), gaps > 0, np.full(len(gaps), standardised)],
        [
            f"gs76: over {MOST_MISSING:.0%} of its genes have no value",
            "gs76: computed without some genes that have no value",
            "gs76: computed on z-scores, so its size is not comparable with other cohorts",
        ],
        "",
    )
    return pd.DataFrame({"gs76": scores, "note": note})


def _ks(cohort: Cohort, name: str, epithelial: Members, mesenchymal: Members) -> pd.DataFrame:
    _require_comparable_genes(cohort.facts)
    sides, enough = [], np.ones(len(cohort.samples), dtype=bool)
    for members in (epithelial, mesenchymal):
        members.require_enough()
        # Probes are averaged on the log scale; for counts, which are summed, no transformation changes the order.
        sides.append(collapse(cohort, members.found, "mean", log2=cohort.facts.units == "array"))
        enough &= np.isfinite(sides[-1]).sum(axis=1) >= members.fewest
    both = np.hstack(sides)
    varied = np.fmax.reduce(both, axis=1) > np.fmin.reduce(both, axis=1)
    plus, minus = ks_distances(*sides)
    fragile = (np.abs(plus - minus) < _FRAGILE_SIGN) & (np.minimum(plus, minus) > _FRAGILE_SIGN)
    note = np.select(
        [~enough, ~varied, fragile & (not cohort.facts.single_cell)],
        [
            f"{name}: too few of its genes have values",
            f"{name}: its genes all read the same",
            f"{name}: its sign is fragile",
        ],
        "",
    )
    return pd.DataFrame({name: np.where(enough & varied, signed(plus, minus), np.nan), "note": note})


def _stroma(cohort: Cohort, members: Members) -> np.ndarray | float:
    """Give the mean log2 expression of fibroblast genes."""
    facts = cohort.facts
    if (
        len(members.found) < _FEWEST_FIBROBLAST_GENES
        or facts.single_cell
        or (facts.centred and facts.scale == "linear")
    ):
        return np.nan
    return collapse(cohort, members.found, "mean", log2=True).mean(axis=1)


def _joined(notes: list[pd.Series]) -> list[str | None]:
    return ["; ".join(filter(None, row)) or None for row in zip(*notes, strict=True)]


def _nothing_computable(cohort: Cohort, unavailable: dict[str, str]) -> str:
    facts, features = cohort.facts, cohort.features
    start = f"No EMT score can be computed from {facts.source}"
    if (features["gene"] != "").sum() <= max(3, 0.02 * len(features)) < len(features):
        rows = listing(features.index, 3)
        if facts.identifiers in ("probe", "transcript"):
            platform = f" ({facts.platform})" if facts.platform else ""
            return (
                f"{start}: its rows are {facts.identifiers}s ({rows}). Give their annotation{platform} with --platform."
            )
        return (
            f"{start}: its rows ({rows}) are not human or mouse gene symbols, Ensembl genes or human Entrez "
            "identifiers. If they are probes, give --platform; if the table lies the other way, --orientation."
        )
    by_reason: dict[str, list[str]] = {}
    for name, reason in unavailable.items():
        by_reason.setdefault(reason, []).append(name)
    return f"{start}. " + " ".join(f"{', '.join(names)}: {reason}." for reason, names in by_reason.items())
