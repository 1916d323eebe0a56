"""All EMT scores of a cohort. One that cannot be computed is missing with its reason, and the others still come."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from emtscope.cohort import cells
from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.detect.scale import unlike_expression
from emtscope.cohort.frames import Expression, as_cohort
from emtscope.cohort.lengths import length_corrected
from emtscope.cohort.model import Cells, Cohort, Dataset, Facts
from emtscope.core.choices import Calibration, SampleType, Units
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions, as_list, check_choice
from emtscope.core.wording import listing
from emtscope.genes.signatures import FIBROBLAST, GS76, Gene
from emtscope.scores.gene_lists import Members, coverage_table, find_members
from emtscope.scores.ks import LISTS
from emtscope.scores.mu.metric import mu_scores, trained_scores
from emtscope.scores.mu.model import PREDICTORS
from emtscope.scores.mu.store import read_model
from emtscope.scores.mu.trained import TrainedModel
from emtscope.scores.signature_scores import OfCells, OfSamples

LABELS = {"mu": "mu", "gs76": "76GS", "ks_tumour": "KS (tumour list)", "ks_cell_line": "KS (cell-line list)"}
COLUMNS = [
    "mu", "p_e", "p_hybrid", "p_m", "call", "gs76", "ks_tumour", "ks_cell_line", "note",
    "eta", "firmness", "shift_to_flip", "cldn7", "vim", "cdh1", "clipped", "stroma",
]  # fmt: skip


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
    model
        The trained model behind mu; None for the published one.
    baseline
        Marks the samples that 76GS and the offset are relative to: the tumours, if there are ten.
    units
        Those in which the values were scored; TPM for read counts and CPM.
    """

    table: pd.DataFrame
    coverage: pd.DataFrame
    calibration: dict[str, Any]
    unavailable: dict[str, str]
    facts: Facts
    model: TrainedModel | None
    baseline: np.ndarray
    units: Units

    @property
    def available(self) -> list[str]:
        """The scores that at least one sample has."""
        return [name for name in LABELS if name not in self.unavailable]


def score(
    data: Expression,
    *,
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | None = None,
    model: TrainedModel | str | Path | None = None,
    pseudobulk: Sequence[str] = (),
    **options: Unpack[InputOptions],
) -> Scores:
    """Score EMT in every sample by mu (George et al. 2017), 76GS (Byers et al. 2013) and KS (Tan et al. 2014).

    mu under rank calibration and KS depend on the sample alone; 76GS and the offset are relative to the cohort's
    tumours. Read counts and CPM are first converted to TPM.

    Parameters
    ----------
    data
        An AnnData, or a DataFrame with genes in either rows or columns.
    calibration
        How CLDN7, VIM and CDH1 are put on the scale that mu was trained on.
    offset_reference
        Mean log2 values of the normalizer genes in NCI-60, for ``calibration='offset'``.
    model
        From ``train_model``, or the path of a saved one: mu then comes from it, under its own calibrations.
    pseudobulk
        Columns of ``obs`` by which single cells are summed into samples. Without it each cell gets 76GS and KS.
    **options
        ``units``, ``scale``, ``platform`` and the other options of ``read_expression``.

    Raises
    ------
    NotComputableError
        If no sample has any score.
    """
    check_choice("calibration", calibration, Calibration)
    if offset_reference is not None and calibration != "offset":
        raise InputError("An offset reference is used only by --calibration offset. Give both, or neither.")
    model = read_model(model) if isinstance(model, str | Path) else model
    if model is not None and not isinstance(model, TrainedModel):
        raise InputError(f"model takes train_model(...).model or a path, not {type(model).__name__}.")
    if model is not None and offset_reference is not None:
        raise InputError("A trained model has its own normalizers. Give --model or --offset-reference, not both.")
    cohort = as_cohort(data, options, prefer_counts=bool(pseudobulk))
    as_read = cohort = cells.pseudobulk(cohort, as_list(pseudobulk)) if pseudobulk else cohort
    odd, baseline = np.zeros(len(cohort.samples), dtype=bool), np.ones(len(cohort.samples), dtype=bool)
    scorer: OfSamples | OfCells
    if isinstance(cohort, Cohort):
        (as_read, odd), baseline = without_odd_samples(cohort), baseline_samples(cohort)
        cohort = length_corrected(as_read)
        scorer = OfSamples(cohort, baseline)
        lists = _gene_lists(scorer.features) | ({} if model is None else {"mu": [model.members(cohort)]})
    else:
        lists = _gene_lists(cohort.features)
        scorer = OfCells(cohort, lists)
    details: dict[str, Any] = {"name": calibration}

    def mu() -> pd.DataFrame:
        if model is None or not model.centred:
            _require_comparable_genes(cohort.facts)
        if not isinstance(cohort, Cohort) or not isinstance(as_read, Cohort):
            raise NotComputableError("dropout makes it meaningless for single cells; use --pseudobulk")
        table, found = (
            mu_scores(cohort, calibration, offset_reference)
            if model is None
            else trained_scores(as_read, model, calibration)
        )
        details.update(found)
        return table

    def gs76(members: Members) -> pd.DataFrame:
        if "CDH1" not in members.found:
            raise NotComputableError("CDH1 is missing from the data")
        members.require_enough()
        return scorer.gs76(members)

    def ks(name: str) -> pd.DataFrame:
        _require_comparable_genes(cohort.facts)
        for members in lists[name]:
            members.require_enough()
        return scorer.ks(name, *lists[name])

    methods: dict[str, Callable[[], pd.DataFrame]] = {"mu": mu, "gs76": partial(gs76, *lists["gs76"])}
    methods |= {name: partial(ks, name) for name in LISTS}
    parts, unavailable = {}, {}
    for name, method in methods.items():
        try:
            parts[name] = method()
        except NotComputableError as error:
            parts[name] = pd.DataFrame({name: np.nan, "note": f"{name}: {error}"}, index=range(len(cohort.samples)))
        else:
            parts[name].loc[odd, "note"] = (
                f"{name}: gene ranks do not follow the reference profile; the sample looks gene-centred or failed"
            )
        if parts[name][name].isna().all():
            unavailable[name] = parts[name]["note"].iloc[0].removeprefix(f"{name}: ")
    if len(unavailable) == len(methods) and not parts["mu"].get("call", pd.Series()).notna().any():
        raise NotComputableError(_nothing_computable(cohort, unavailable))

    table = pd.concat([part.drop(columns="note") for part in parts.values()], axis=1)
    table["note"] = _joined([part["note"] for part in parts.values()])
    table["stroma"] = scorer.stroma(*lists["stroma"])
    # Repeated names in an AnnData stay as they are, so that the table lines up with its obs.
    names = cohort.samples.index if pseudobulk or not hasattr(data, "obs_names") else data.obs_names
    if isinstance(cohort, Cells) and len(names) > len(table):
        table = table.set_axis(cohort.rows).reindex(range(len(names))).fillna({"note": "a cell of the other species"})
        baseline = np.ones(len(table), dtype=bool)
    index = pd.Index(names, name="sample", dtype=object)
    coverage = coverage_table([members for group in lists.values() for members in group])
    columns = COLUMNS if model is None else [*COLUMNS[:-5], *model.columns, *COLUMNS[-2:]]
    table, facts = table.reindex(columns=columns).set_axis(index), replace(as_read.facts, notes=cohort.facts.notes)
    return Scores(table, coverage, details, unavailable, facts, model, baseline, cohort.facts.units)


def main_scores(scores: Scores, sample_type: SampleType) -> list[str]:
    """Give the available scores, with only the KS list that suits the samples if that one is available."""
    suited, other = ("ks_tumour", "ks_cell_line") if sample_type == "tumour" else ("ks_cell_line", "ks_tumour")
    return [name for name in scores.available if name != other or suited not in scores.available]


def without_odd_samples(cohort: Cohort) -> tuple[Cohort, np.ndarray]:
    """Blank the samples that are unlike expression, and say which they are."""
    if cohort.facts.centred:
        return cohort, np.zeros(len(cohort.samples), dtype=bool)
    odd = unlike_expression(cohort.values, cohort.features["gene"].to_numpy())
    return replace(cohort, values=np.where(odd[:, None], np.nan, cohort.values)) if odd.any() else cohort, odd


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


def _joined(notes: list[pd.Series]) -> np.ndarray:
    """Join each row's notes; a million cells have only a few different combinations."""
    combination = (
        pd.concat(notes, axis=1, ignore_index=True).groupby(list(range(len(notes))), sort=False).ngroup().to_numpy()
    )
    first = np.unique(combination, return_index=True)[1]
    rows = zip(*(note.iloc[first] for note in notes), strict=True)
    return np.array(["; ".join(filter(None, row)) for row in rows], dtype=object)[combination]


def _nothing_computable(cohort: Dataset, unavailable: dict[str, str]) -> str:
    facts, features = cohort.facts, cohort.features
    start = f"No EMT score can be computed from {facts.source}"
    if not len(features):
        return f"{start}. {' '.join(facts.notes[:1])}"
    if (features["gene"] != "").sum() <= max(3, 0.02 * len(features)) < len(features):
        rows = listing(features.index, 3)
        if facts.identifiers in ("probe", "transcript"):
            platform = (
                f" {facts.platform} to download it, or --platform FILE" if facts.platform.startswith("GPL") else ""
            )
            return f"{start}: its rows are {facts.identifiers}s ({rows}). Give their genes with --platform{platform}."
        return (
            f"{start}: its rows ({rows}) are not human or mouse gene symbols, Ensembl genes or human Entrez "
            "identifiers. If they are probes, give --platform; if the table lies the other way, --orientation."
        )
    by_reason: dict[str, list[str]] = {}
    for name, reason in unavailable.items():
        by_reason.setdefault(reason, []).append(name)
    return f"{start}. " + " ".join(f"{', '.join(names)}: {reason}." for reason, names in by_reason.items())
