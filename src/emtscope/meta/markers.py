"""Reduce one cohort to what a meta-analysis needs: its patients' outcomes, markers and covariates."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.expressions import absent_from, call_in, gene_in
from emtscope.clinical.outcome.read import Outcome, read_outcome
from emtscope.clinical.variables import covariate, covariates_of, measured
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.compendium.shared_patients import Fingerprint, fingerprint
from emtscope.cohort.computed_columns import gene_columns, with_computed_columns
from emtscope.cohort.model import Cohort
from emtscope.cohort.several import CohortSource
from emtscope.core.errors import InputError, NoEventsError, NotComputableError
from emtscope.core.notes import Note, caution, cautions
from emtscope.core.wording import shorten
from emtscope.pairs.predict import call_risk
from emtscope.pairs.signature import Signature
from emtscope.pathways.scores import score_pathways
from emtscope.report.inputs import InputSummary
from emtscope.scores.cancer.spread import within_uncertainty
from emtscope.scores.catalogue import find_score
from emtscope.scores.compute import compute
from emtscope.scores.method import ScoreMethod
from emtscope.scores.stroma import STROMA

SIGNATURE = "signature"
NO_STROMA = "too few fibroblast genes have values"
_RANKED = re.compile(r"(median|tertiles|sd)\s*\((.+)\)", re.IGNORECASE)


@dataclass(frozen=True)
class Request:
    """What is wanted of every cohort."""

    markers: Sequence[str]
    sets: Mapping[str, Sequence[str]]
    signature: Signature | None
    covariates: Sequence[str]
    purity: str | None


@dataclass(frozen=True)
class Markers:
    """One cohort, with a value for each patient who has an outcome. A string says why something has no values."""

    summary: InputSummary
    outcome: Outcome | None
    """None if nobody has an event."""
    clinical: dict[str, pd.Series | str] = field(default_factory=dict)
    """The markers that name this cohort's clinical columns."""
    computed: dict[str, pd.Series | str] = field(default_factory=dict)
    """The others. Both kinds of one name are never pooled: 'pgr' may be a stain here and a gene there."""
    covariates: list[pd.Series] | str = field(default_factory=list)
    stroma: pd.Series | str = NO_STROMA


def score_of(marker: str) -> ScoreMethod | None:
    """Give the score that a marker names, by itself or as in 'median(gs76)'."""
    name = found[2] if (found := _RANKED.fullmatch(marker.strip())) else marker
    method = find_score(name.strip().removesuffix("_negated"))
    return method if method is None or method.direction < 0 or not name.endswith("_negated") else None


def read_markers(request: Request, source: CohortSource, notes: list[Note]) -> tuple[Markers, Fingerprint]:
    """Read a cohort and compute its markers. One that it cannot give costs only itself."""
    cohort = bulk_samples(source.load())
    summary = InputSummary.of(cohort, source.name)
    try:
        outcome = read_outcome(cohort.samples, source.options)
    except NoEventsError as error:
        notes.append(caution("cohort-without-events", f"{error} The cohort is left out."))
        return Markers(summary, None), fingerprint(cohort, slice(0))
    notes += outcome.notes
    found, used = Markers(summary, outcome), outcome.used
    named = [name for name in request.markers if name not in request.sets]
    clinical = [name for name in named if not absent_from(cohort.samples, name) and not score_of(name)]
    for name in clinical:
        with _reason_to(found.clinical, name):
            found.clinical[name] = covariate(cohort.samples, name, notes, among=used)
    others = [name for name in named if name not in clinical]
    stroma = _scores(cohort, [name for name in others if score_of(name)], used, found, notes)
    found.computed.update({name: stroma for name in others if name.casefold() == STROMA})
    _genes([name for name in others if name not in found.computed], cohort, found, notes)
    for name in (name for name in others if name not in found.computed):
        with _reason_to(found.computed, name):
            found.computed[name] = covariate(with_computed_columns(cohort, [name]).samples, name, notes, among=used)
    if request.sets:
        _sets(cohort, request.sets, found, notes)
    if request.signature is not None:
        with _reason_to(found.computed, SIGNATURE):
            found.computed[SIGNATURE] = _votes(cohort, request.signature, used, notes)

    def of_patients(column: pd.Series | str) -> pd.Series | str:
        return column if isinstance(column, str) else column[used]

    return replace(
        found,
        clinical={name: of_patients(column) for name, column in found.clinical.items()},
        computed={name: of_patients(column) for name, column in found.computed.items()},
        covariates=_covariates(cohort, request.covariates, used, notes),
        stroma=of_patients(stroma if request.purity is None else _purity(cohort, request.purity, used, notes)),
    ), fingerprint(cohort, used)


@contextmanager
def _reason_to(reasons: dict[str, pd.Series | str], *names: str) -> Iterator[None]:
    try:
        yield
    except (InputError, NotComputableError) as error:
        reasons.update(dict.fromkeys(names, str(error).removesuffix(".")))


def _scores(cohort: Cohort, names: list[str], used: np.ndarray, found: Markers, notes: list[Note]) -> pd.Series | str:
    """Add the scores, signed toward mesenchymal even where a clinical column holds them. Give the stromal score."""
    methods = {name: method for name in names if (method := score_of(name))}
    computed = compute(cohort, list({method.name: method for method in methods.values()}.values()))
    notes += computed.conversion if methods else ()
    table = pd.DataFrame({name: one.values for name, one in computed.scored.items()}, cohort.samples.index)
    for name, method in methods.items():
        scored = computed.scored[method.name]
        with _reason_to(found.computed, name):
            if column := column_named(cohort.samples, method.name):
                table[method.name] = measured(cohort.samples, column, notes)
                notes.append(Note("score-column", f"'{column}' was taken from the clinical data."))
            elif scored.unfit_for_tests or not table[method.name][used].count():
                raise NotComputableError(scored.unfit_for_tests or scored.remarks[used][0])
            elif method.of_cancer_cells and scored.columns is not None:
                notes += within_uncertainty(scored.columns.assign(**{method.name: scored.values})[used])
            signed = method.toward_mesenchymal(table)
            if ranked := _RANKED.fullmatch(name.strip()):
                signed = covariate(signed.to_frame(), f"{ranked[1]}({signed.name})", notes, among=used)
            found.computed[name] = signed
    stroma = pd.Series(computed.stroma, cohort.samples.index, name=STROMA)
    return stroma if stroma[used].count() else NO_STROMA


def _genes(names: list[str], cohort: Cohort, found: Markers, notes: list[Note]) -> None:
    """Add gene(X), and X by itself where it is written as a gene is: 'sex' is an old name of PLXNA3."""
    genes = {name: gene_in(name) or name for name in names if not call_in(cohort.samples, name)}
    genes = {name: gene for name, gene in genes.items() if gene != name or not name.islower()}
    columns = gene_columns(cohort, list(genes.values()), notes) if genes else {}
    for name, gene in genes.items():
        if gene in columns:
            found.computed[name] = pd.Series(columns[gene], cohort.samples.index, name=name)
        else:
            found.computed[name] = f"it has no {'gene' if gene != name else 'column, gene or score'} {shorten(gene)}"


def _sets(cohort: Cohort, sets: Mapping[str, Sequence[str]], found: Markers, notes: list[Note]) -> None:
    with _reason_to(found.computed, *sets):
        scores = score_pathways(cohort, sets, threads=1, pool=True)
        notes += cautions(note for note in scores.notes if note not in cohort.facts.notes)
        for row in scores.coverage.itertuples():
            found.computed[row.set] = scores.table[row.set] if scores.table[row.set].count() else str(row.note)


def _votes(cohort: Cohort, signature: Signature, used: np.ndarray, notes: list[Note]) -> pd.Series:
    risk = call_risk(cohort, signature)
    seen = risk.seen.any(axis=1)
    if 2 * seen[used].sum() > used.sum():
        raise NotComputableError("the signature was made from these patients")
    if seen[used].any():
        notes.append(
            Note(
                "training-samples-left-out",
                f"The signature's test leaves out {seen[used].sum():,} that it was made from.",
            )
        )
    return risk.comparable_votes.mask(seen).rename(SIGNATURE)


def _covariates(cohort: Cohort, names: Sequence[str], used: np.ndarray, notes: list[Note]) -> list[pd.Series] | str:
    try:
        columns = covariates_of(with_computed_columns(cohort, names).samples, names, notes, among=used)
    except (InputError, NotComputableError) as error:
        return str(error).removesuffix(".")
    columns = [column[used] for column in columns]
    if empty := [column.name for column in columns if not column.count()]:
        return f"'{shorten(empty[0])}' is missing for every patient"
    for column in (column for column in columns if column.nunique() < 2):
        notes.append(
            Note("constant-covariate", f"'{shorten(column.name)}' is the same in all patients, so it is dropped.")
        )
    return [column for column in columns if column.nunique() > 1]


def _purity(cohort: Cohort, name: str, used: np.ndarray, notes: list[Note]) -> pd.Series | str:
    try:
        return measured(with_computed_columns(cohort, [name]).samples, name, notes, among=used)
    except (InputError, NotComputableError) as error:
        return str(error).removesuffix(".")
