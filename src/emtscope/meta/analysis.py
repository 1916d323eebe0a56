"""Relate markers to outcome in each cohort by itself, and pool the hazard ratios."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from emtscope.cohort.compendium.each import each_cohort, with_outcomes
from emtscope.cohort.compendium.table import POOLED, CohortTable, read_cohorts
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.several import as_cohorts
from emtscope.core.citations import Citation
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Level, Note, caution
from emtscope.core.options import SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import either, option
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.meta.align import NO_EVENTS, Marker, aligned
from emtscope.meta.markers import SIGNATURE, Markers, Request, read_markers, score_of
from emtscope.meta.models import ALONE, BOTH, COVARIATES, estimate_rows
from emtscope.meta.words import Words, words_of
from emtscope.outcomes.pooled.tables import ESTIMATE_COLUMNS, Pooled, pool_cohorts
from emtscope.pairs.store import SignatureSource, as_signature
from emtscope.report.result import Result
from emtscope.scores.catalogue import SCORES
from emtscope.scores.stroma import STROMA

_FEW_EVENTS = 10
_MOST_MARKERS = 20_000
_MOST_REASONS = 20


@dataclass(frozen=True)
class MetaAnalysis(Result, command="meta", title="Meta-analysis", presenter="emtscope.meta.report:meta_report"):
    """The result of ``meta_analysis``.

    Attributes
    ----------
    cohorts
        ``cohort samples n events time time_unit median_time``.
    lead
        The marker and the model that the report opens with.
    adjustments
        What each model is adjusted for, in words.
    """

    pooled: Pooled
    cohorts: pd.DataFrame
    lead: tuple[str, str]
    chosen_by_p: bool
    """Whether the lead was chosen for its p-value, as no marker was named."""
    adjustments: Mapping[str, str]
    words: Mapping[str, Words]
    of_sets: bool
    citations: Mapping[str, Sequence[Citation]]
    """Of each score, by its label."""

    @property
    def axis_labels(self) -> dict[str, str]:
        """What each marker's hazard ratio is of."""
        return {marker: words.axis for marker, words in self.words.items()}

    @property
    def table(self) -> pd.DataFrame:
        """``marker model cohort n events coef se hr lower upper p weight q per note``.

        A row for each cohort, then one whose cohort is ``pooled``. The note says why a row has no ratio.
        """
        return self.pooled.meta

    @property
    def heterogeneity(self) -> pd.DataFrame:
        """``marker model cohorts tau2 i2 Q Q_p prediction_lower prediction_upper``."""
        return self.pooled.heterogeneity

    @property
    def leave_one_out(self) -> pd.DataFrame:
        """The pooled ratios ``without`` each cohort."""
        return self.pooled.leave_one_out


@public
def meta_analysis(
    cohorts: CohortTable,
    *,
    markers: Sequence[str] = (),
    covariates: Sequence[str] = (),
    sets: GeneSets | None = None,
    signature: SignatureSource | None = None,
    purity: str | None = None,
    drop_shared: bool = False,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOutcomeOptions],
) -> MetaAnalysis:
    """Fit a Cox model of each marker in each cohort, and pool the hazard ratios with random effects.

    A number's ratio is per standard deviation, and an EMT score's points toward mesenchymal.

    Parameters
    ----------
    cohorts
        What ``read_cohorts`` takes or gives. The other options fill in what a cohort's row leaves empty.
    markers
        Scores, genes, clinical columns, expressions such as ``median(mu)``, or names among the ``sets``. By default
        the EMT scores of tumours and the stromal score.
    sets
        Gene sets, scored by GSVA within each cohort. All are markers, unless ``markers`` names some of them.
    signature
        A gene-pair signature or its path, whose votes are the marker ``signature``.
    purity
        A column of tumour purity, to adjust for in place of the stromal score.

    Returns
    -------
    MetaAnalysis
        Each cohort's ratios and the pooled ones, their heterogeneity, and each cohort left out in turn.

    Examples
    --------
    >>> rows = []
    >>> for seed in (1, 2):
    ...     counts, clinical = emtscope.simulate_cohort(40, 0, seed=seed)
    ...     rows.append({"cohort": f"site {seed}", "expression": counts, "clinical": clinical})
    >>> meta = emtscope.meta_analysis(rows, markers=["gs76", "ZEB1"], time="os_months", event="status")
    >>> pooled = meta.table[meta.table["cohort"] == "pooled"]
    """
    sources = with_outcomes(as_cohorts(read_cohorts(cohorts), None, options))
    if len(sources) < 2:
        raise InputError(
            f"A meta-analysis needs at least two cohorts, and {shorten(sources[0].name)} is the only one. Add rows to "
            f"the table, or analyse it by itself with '{either('emtscope study', 'emtscope.run_study')}'."
        )
    listed = {} if sets is None else load_gene_sets(sets)
    listed = {name: genes for name, genes in listed.items() if name in markers} or listed
    by_default = not (markers or listed or signature is not None)
    names = list(
        dict.fromkeys([*(_default_markers() if by_default else markers), *[SIGNATURE] * (signature is not None)])
    )
    if len(names) + len(listed) > _MOST_MARKERS:
        raise InputError(f"There are {len(names) + len(listed):,} markers and sets; the limit is {_MOST_MARKERS:,}.")
    saved, notes = None if signature is None else as_signature(signature), list[Note]()
    request = Request([name for name in names if saved is None or name != SIGNATURE], listed, saved, covariates, purity)
    found = each_cohort(
        read_markers, request, sources, notes, drop_shared=drop_shared, threads=threads, scheduler=scheduler
    )
    adjustments = _adjustments(found, covariates, purity, notes)
    each = list({one.name: one for one in (aligned(name, found) for name in dict.fromkeys([*names, *listed]))}.values())
    pooled = pool_cohorts(pd.DataFrame(estimate_rows(each, found, list(adjustments)), columns=ESTIMATE_COLUMNS))
    if pooled.meta["hr"].isna().all():
        first = pooled.meta[pooled.meta["note"] != NO_EVENTS].iloc[0]
        raise NotComputableError(
            f"No marker has a hazard ratio in any cohort. For {shorten(first.marker)} in {first.cohort}: {first.note}."
        )
    lead = _lead(pooled, each, COVARIATES if covariates else ALONE, by_p=not names)
    notes += _gaps(pooled, found, [lead[0]] if by_default else pooled.heterogeneity["marker"].tolist())
    return MetaAnalysis(
        pooled,
        _cohorts(found),
        lead,
        not names,
        adjustments,
        {term: words_of(marker, term) for marker in each for term in marker.terms},
        bool(listed),
        {own.label: own.citations for marker in each if marker.source == "score" and (own := score_of(marker.name))},
        notes=tuple(notes),
        inputs=tuple(one.summary for one in found.values()),
    )


def _default_markers() -> list[str]:
    methods = sorted((one for one in SCORES if one.made_for != "cell-line"), key=lambda one: not one.of_cancer_cells)
    return [methods[0].name, STROMA, *(method.name for method in methods[1:])]


def _adjustments(
    cohorts: Mapping[str, Markers], covariates: Sequence[str], purity: str | None, notes: list[Note]
) -> dict[str, str]:
    """Give the models, in words. What no cohort has is misspelt, and stops the analysis."""
    followed = {name: one for name, one in cohorts.items() if one.outcome is not None}
    if not followed:
        raise InputError(f"No cohort has an event. Check {option('event')} and {option('event_values')}.")
    name, first = next(iter(followed.items()))
    models, adjusted_for = {ALONE: "alone"}, shorten(all_of(covariates), 40)
    if covariates:
        if all(isinstance(one.covariates, str) for one in followed.values()):
            raise InputError(f"No cohort has all {option('covariates')}. {name}: {first.covariates}.")
        models[COVARIATES] = f"adjusted for {adjusted_for}"
    if any(not isinstance(one.stroma, str) for one in followed.values()):
        stroma = shorten(purity or STROMA, 20)
        models[STROMA] = f"adjusted for {stroma}"
        if covariates and (purity or STROMA) not in covariates:
            models[BOTH] = f"adjusted for {all_of([shorten(', '.join(covariates), 40), stroma])}"
    elif purity is not None:
        raise InputError(f"No cohort has {option('purity', purity)}. {name}: {first.stroma}.")
    else:
        notes.append(Note("no-stroma", f"Nothing is adjusted for stroma: {first.stroma}."))
    return models


def _gaps(pooled: Pooled, cohorts: Mapping[str, Markers], important: Sequence[str]) -> Iterator[Note]:
    """Say which cohorts each marker lacks, and why; with a caution for the ``important`` markers."""
    meta = pooled.meta
    lacking = meta[meta["hr"].isna() & (meta["cohort"] != POOLED) & (meta["note"] != NO_EVENTS)]
    lacking = lacking.drop_duplicates(["marker", "cohort", "note"])
    reasons = list(lacking.groupby(["cohort", "note"], sort=False))
    for (cohort, why), rows in reasons[:_MOST_REASONS]:
        adjusted = ALONE not in rows["model"].tolist()
        level: Level = "caution" if rows["marker"].isin(important).any() else "information"
        told = f"No {'adjusted ' * adjusted}hazard ratio for {listing(rows['marker'].unique(), 3)}: {why}."
        yield Note("marker-not-computed", told, level).about(cohort)
    if len(reasons) > _MOST_REASONS:
        yield caution("marker-not-computed", "Further ratios are missing; the column 'note' of meta.tsv says why.")
    if pooled.summary.empty:
        yield caution("single-cohort", "Nothing was pooled: no marker has a hazard ratio in two cohorts.")
    for name, one in cohorts.items():
        if one.outcome is not None and (events := int(one.outcome.event.sum())) < _FEW_EVENTS:
            yield caution("few-events", f"With {count(events, 'event')}, its estimates are unstable.").about(name)


def _lead(pooled: Pooled, markers: Sequence[Marker], model: str, *, by_p: bool) -> tuple[str, str]:
    """Take the first marker that could be pooled, under the wanted model if possible; of a factor, its top level."""
    known = pooled.summary if len(pooled.summary) else pooled.meta.dropna(subset="hr")
    own = next(rows for rows in (known[known["model"] == model], known) if len(rows))
    terms = next(marker.terms for marker in markers if own["marker"].iloc[0] in marker.terms)
    first = own.loc[own["p"].idxmin()] if by_p else own[own["marker"].isin(terms)].iloc[-1]
    return first["marker"], first["model"]


def _cohorts(cohorts: Mapping[str, Markers]) -> pd.DataFrame:
    rows = []
    for name, one in cohorts.items():
        row: dict[str, object] = {"cohort": name, "samples": one.summary.samples, "n": 0, "events": 0}
        if (outcome := one.outcome) is not None:
            row |= {"n": len(outcome.time), "events": int(outcome.event.sum()), "time": outcome.time_name}
            row |= {"time_unit": outcome.time_unit, "median_time": pd.Series(outcome.time).median()}
        rows.append(row)
    return pd.DataFrame(rows)
