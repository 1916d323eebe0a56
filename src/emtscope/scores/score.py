"""All EMT scores of a cohort, in one table."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd

from emtscope.cells.samples import refuse_by
from emtscope.cells.states import CellStates
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cells, Dataset, Facts
from emtscope.core.choices import Calibration, SampleType
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.io.expression.series_matrix import NO_VALUES
from emtscope.report.inputs import InputSummary
from emtscope.report.result import Result, SampleResult
from emtscope.report.scored_copy import what_to_copy
from emtscope.scores.catalogue import SCORES, scores_named
from emtscope.scores.compute import compute
from emtscope.scores.gene_lists import Members, coverage_table
from emtscope.scores.library.methods import own_score
from emtscope.scores.marks import By, marks_of
from emtscope.scores.method import Scored, ScoreMethod
from emtscope.scores.mu.method import mu_method
from emtscope.scores.mu.offset import read_offset_reference
from emtscope.scores.mu.store import as_model
from emtscope.scores.mu.trained import TrainedModel
from emtscope.scores.of_cells import cell_methods
from emtscope.scores.sample_type import detect_sample_type
from emtscope.scores.stroma import STROMA

_BY_ROW = ("table", "remarks", "samples", "marks")
_OTHER_SPECIES = "a cell of the other species"
_MOST_DESCRIBED, _MOST_NAMED = 3, 4


@dataclass(frozen=True)
class Scores(SampleResult, command="score", title="EMT scores", presenter="emtscope.scores.report:scores_report"):
    """The result of ``score``.

    Attributes
    ----------
    table
        A row a sample, with the columns of ``scores.tsv``.
    remarks
        A column a score: why a sample lacks it, or what to beware of in its value. ``note`` in the table joins these.
    calibration
        Its ``name``, and what it used: the offset and normalizers, or the number of reference genes.
    model
        The trained model behind mu; None for the published one.
    methods
        What is declared of each score, such as its ``label``, and its ``direction``: 1 if high is mesenchymal.
    samples
        The clinical columns, as they were read.
    """

    table: pd.DataFrame
    remarks: pd.DataFrame
    calibration: dict[str, Any]
    model: TrainedModel | None
    methods: Mapping[str, ScoreMethod]
    scored: Mapping[str, Scored]
    genes: Mapping[str, Members]
    sample_type: SampleType
    conversion: tuple[Note, ...]
    samples: pd.DataFrame
    marks: pd.DataFrame
    stated_lead: str | None = None

    @property
    def coverage(self) -> pd.DataFrame:
        """For each gene list, the genes found, renamed and missing."""
        return coverage_table(self.genes.values())

    @property
    def facts(self) -> Facts:
        """What was concluded about the input."""
        return self.inputs[0].facts

    @property
    def cells(self) -> CellStates | None:
        """The states of single cells or spots, with the ``verdicts`` on their samples; None for bulk samples."""
        return next((one.details["states"] for one in self.scored.values() if "states" in one.details), None)

    @property
    def unavailable(self) -> dict[str, str]:
        """For each score that no sample has, the reason."""
        return {name: scored.remarks[0] for name, scored in self.scored.items() if np.isnan(scored.values).all()}

    @property
    def available(self) -> list[str]:
        """The scores that at least one sample has."""
        unavailable = self.unavailable
        return [name for name in self.methods if name not in unavailable]

    @property
    def main(self) -> list[str]:
        """The available scores that suit the sample type, the lead first; of many from gene lists, none."""
        available = [self.methods[name] for name in self.available]
        few = sum(method.on_request for method in available) <= _MOST_DESCRIBED
        told = [method for method in available if not method.on_request or (few and not method.programme)]
        made_for = {method.name: method.made_for for method in told or available[:_MOST_DESCRIBED]}
        has_suited = self.sample_type in made_for.values()
        suited = [name for name, kind in made_for.items() if kind in (None, self.sample_type) or not has_suited]
        if not suited:
            return []
        # A score that the other samples cannot move is the better lead.
        best = min(suited, key=lambda name: (not self.methods[name].of_cancer_cells, self.methods[name].relative))
        return list(dict.fromkeys([self.stated_lead or best, best, *suited]))

    def marked(self, colour_by: By = None, label_by: By = None) -> pd.DataFrame:
        """Give the table with the colours and labels that figures take, by default those the analysis was given."""
        marks = marks_of(self.table, self.samples, colour_by, label_by)
        return pd.concat([self.table, self.marks.drop(columns=marks.columns, errors="ignore"), marks], axis=1)

    def select(self, keep: np.ndarray) -> Self:
        """Keep the samples where the boolean ``keep`` is true."""
        return replace(self, **{name: getattr(self, name)[keep] for name in _BY_ROW})


class NoScoreError(NotComputableError):
    """No sample has any score. ``scores`` holds the reasons, for an analysis that can go on without."""

    scores: Scores


@public
def score(
    data: Expression,
    clinical: Clinical = None,
    *,
    scores: Sequence[str] = (),
    e_genes: Sequence[str] = (),
    m_genes: Sequence[str] = (),
    by: Sequence[str] = (),
    doublets: bool = True,
    calibration: Calibration = "rank",
    offset_reference: Mapping[str, float] | str | Path | None = None,
    model: TrainedModel | Result | str | Path | None = None,
    sample_type: SampleType | None = None,
    colour_by: str | None = None,
    label_by: str | None = None,
    h5ad: bool = False,
    **options: Unpack[SampleOptions],
) -> Scores:
    """Score EMT in every sample by mu (George et al. 2017), 76GS (Byers et al. 2013) and KS (Tan et al. 2014).

    mu under rank calibration and KS depend on the sample alone; 76GS and the offset are relative to the cohort's
    tumours. Read counts and CPM are first converted to TPM. Single cells get instead an E and an M axis that ignore
    depth, their position between the two, and a call; spots get no call. ``pseudobulk`` sums cells into bulk samples.

    Parameters
    ----------
    scores
        Further scores, by their names in ``list_scores``; ``"all"`` stands for every published list.
    e_genes, m_genes
        Your own epithelial and mesenchymal genes, or files of them, which give the column ``own_lists``.
    by, doublets
        For single cells: the columns that name each cell's sample, by default one named like ``sample`` or ``patient``;
        and whether to flag the hybrids that look like doublets of their sample's E and M cells.
    calibration
        How CLDN7, VIM and CDH1 are put on the scale that mu was trained on: ``"rank"``, ``"offset"`` or ``"none"``.
    offset_reference
        For the offset, the normalizer genes' mean log2 values in NCI-60: by gene, or a file of ``gene`` and ``mean``.
    model
        What ``train_model`` gave, or a saved model's path: mu then comes from it, under its own calibrations.
    sample_type
        ``"tumour"`` or ``"cell-line"``, which chooses the scores that the report leads with. By default the samples are
        tumours, unless they lack the markers of a tissue's other cells.

    Returns
    -------
    Scores
        A table with a row for each sample. A score that cannot be computed is missing there, with its reason.

    Raises
    ------
    NotComputableError
        If no sample has any score.

    Examples
    --------
    >>> counts, _ = emtscope.simulate_cohort(20)
    >>> scores = emtscope.score(counts)
    >>> calls = scores.table[["mu", "call", "firmness"]]
    """
    if offset_reference is not None and (calibration != "offset" or model is not None):
        raise InputError(
            f"{option('offset_reference')} is used only with {option('calibration', 'offset')}, and not with "
            f"{option('model')}, as a trained model has its own normalizers."
        )
    model = None if model is None else as_model(model)
    if isinstance(offset_reference, str | Path):
        offset_reference = read_offset_reference(offset_reference)
    mu = mu_method(calibration, offset_reference, model)
    further = [*scores_named(scores), *own_score(e_genes, m_genes)]
    scoring = {"calibration": calibration, "offset_reference": offset_reference, "model": model}
    cohort = load_cohort(data, clinical, options, columns=[colour_by, label_by], scoring=scoring)
    refuse_by(cohort, by)
    # mu under these options takes the place of the listed one.
    methods = {method.name: method for method in [*SCORES, *further, mu]}
    if isinstance(cohort, Cells):
        methods = cell_methods(cohort, [*further, *([] if model is None else [mu])], by, doublets=doublets)
    scored, genes, stroma, conversion = compute(cohort, methods.values())
    remarks = pd.DataFrame({name: one.remarks for name, one in scored.items()}, dtype=object)
    table = _table(methods, scored, remarks)
    if not isinstance(cohort, Cells):
        table[STROMA] = stroma
    states = scored["position"].details.get("states") if isinstance(cohort, Cells) else None
    names = pd.Index(cohort.samples.index, name="sample", dtype=object)
    notes = list(conversion if states is None else states.notes)
    sample_type = sample_type or ("tumour" if isinstance(cohort, Cells) else detect_sample_type(cohort, notes))
    table = table.set_axis(names)
    result = Scores(
        table,
        remarks.set_axis(names),
        {"name": calibration, **(scored[mu.name].details if mu.name in scored else {})},
        model,
        methods,
        scored,
        genes,
        sample_type,
        conversion,
        cohort.samples,
        marks_of(table, cohort.samples, colour_by, label_by),
        notes=tuple(notes),
        inputs=(InputSummary.of(cohort),),
        copied=what_to_copy(data, cohort, options) if h5ad else None,
    )
    if not result.available and not table["call"].count():
        error = NoScoreError(_nothing_computable(cohort, result.unavailable))
        error.scores = result
        raise error
    if hasattr(data, "obs_names") and not (options.get("pseudobulk") or options.get("where")):
        return _lined_up_with_obs(result, cohort, data.obs_names)
    return result


def _lined_up_with_obs(scores: Scores, cohort: Dataset, obs_names: pd.Index) -> Scores:
    """Give a row to each of an AnnData's, under its own name even if that is repeated."""
    parts, names = {name: getattr(scores, name) for name in _BY_ROW}, pd.Index(obs_names, name="sample", dtype=object)
    if isinstance(cohort, Cells) and len(names) > len(scores.table):
        parts = {name: part.set_axis(cohort.rows).reindex(range(len(names))) for name, part in parts.items()}
        parts["table"] = parts["table"].fillna({"note": _OTHER_SPECIES})
        parts["remarks"] = parts["remarks"].fillna(_OTHER_SPECIES)
    return replace(scores, **{name: part.set_axis(names) for name, part in parts.items()})


def _table(methods: Mapping[str, ScoreMethod], scored: Mapping[str, Scored], remarks: pd.DataFrame) -> pd.DataFrame:
    """Give each score with its further columns, then the note, then the details."""
    columns = {name: one.values for name, one in scored.items()} | {"note": _notes(remarks)}
    further = (one.columns for one in scored.values() if one.columns is not None)
    columns |= {name: column.array for table in further for name, column in table.items()}
    leading = [column for name, method in methods.items() for column in (name, *method.columns)]
    details = [column for method in methods.values() for column in method.detail_columns]
    return pd.DataFrame({name: columns.get(name, np.nan) for name in [*leading, "note", *details]}, copy=False)


def _notes(remarks: pd.DataFrame) -> np.ndarray:
    """Join each row's remarks; a million cells have only a few different combinations."""
    combination = remarks.groupby(list(remarks), sort=False).ngroup().to_numpy()
    rows = remarks.iloc[np.unique(combination, return_index=True)[1]].to_dict("records")
    return np.array([_note(row) for row in rows], dtype=object)[combination]


def _note(remarks: Mapping[str, str]) -> str:
    """Say once a remark that many scores share."""
    shared = Counter(remarks.values())
    told = (
        f"{name if shared[remark] <= _MOST_NAMED else f'{shared[remark]} scores'}: {remark}"
        for name, remark in remarks.items()
        if remark
    )
    return "; ".join(dict.fromkeys(told))


def _nothing_computable(cohort: Dataset, unavailable: dict[str, str]) -> str:
    facts, features = cohort.facts, cohort.features
    start = f"No EMT score can be computed from {facts.source}"
    if not len(features):
        return " ".join([f"{start}.", *(note for note in facts.notes if note.code == NO_VALUES)])
    if (features["gene"] != "").sum() <= max(3, 0.02 * len(features)) < len(features):
        rows, platform = listing(features.index, 3), option("platform")
        if facts.identifiers in ("probe", "transcript"):
            if facts.platform.startswith("GPL"):
                platform = f"{option('platform', facts.platform)} to download it, or {option('platform', 'FILE')}"
            return f"{start}: its rows are {facts.identifiers}s ({rows}). Give their genes with {platform}."
        return (
            f"{start}: its rows ({rows}) are not human or mouse gene symbols, Ensembl genes or human Entrez "
            f"identifiers. If they are probes, give {platform}; if the table lies the other way, "
            f"{option('orientation')}."
        )
    by_reason: dict[str, list[str]] = {}
    for name, reason in unavailable.items():
        by_reason.setdefault(reason, []).append(name)
    return f"{start}. " + " ".join(f"{', '.join(names)}: {reason}." for reason, names in by_reason.items())
