"""Sensitivity and specificity without a gold standard, by Bayesian latent-class analysis (Busch et al. 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.patients import one_per_patient, patients_of
from emtscope.clinical.tables import Tables, naming_files, patient_rows
from emtscope.clinical.variables import covariate, measured
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.options import RowOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count as counted
from emtscope.core.wording import listing
from emtscope.markers.accuracy.doubts import doubts
from emtscope.markers.accuracy.models import LatentClassInputs, fit_model, latent_class_inputs
from emtscope.markers.accuracy.patterns import counts_of, high_or_low, results_of
from emtscope.markers.accuracy.posterior import FEWEST_EFFECTIVE, GOOD_RHAT
from emtscope.markers.accuracy.priors import Priors
from emtscope.markers.choices import EFFECTIVE_DRAWS, Positive
from emtscope.markers.increment.resampling import Resampler
from emtscope.markers.marker import (
    Marker,
    checked_cuts,
    directed,
    stop_for_cores,
    with_cores_averaged,
)
from emtscope.markers.staging import staging_tests
from emtscope.report.result import Result


@dataclass(frozen=True)
class Accuracy(
    Result,
    command="marker-accuracy",
    title="Accuracy without a gold standard",
    presenter="emtscope.markers.accuracy.report:accuracy_report",
):
    """Latent-class models of several tests. Every table has the columns ``model`` and ``cut``.

    Attributes
    ----------
    estimates
        The prevalence, ``se`` and ``sp``: mean, 95% limits, R-hat, effective size and prior. NaN unless converged.
    predictive_values
        The same for ``ppv``, ``npv`` and Youden's index.
    loadings
        How strongly each dependent test follows the shared random effect, in each class.
    models
        Convergence, parameters against degrees of freedom, the posterior predictive ``fit_p``, and WAIC.
    patterns
        Observed and predicted counts, and the probability of the condition. A pattern has a P or N for each test.
    conflicts
        The data against the range that the priors allow.
    draws
        A few thousand posterior draws of each model.
    """

    estimates: pd.DataFrame
    predictive_values: pd.DataFrame
    loadings: pd.DataFrame
    models: pd.DataFrame
    patterns: pd.DataFrame
    conflicts: pd.DataFrame
    draws: pd.DataFrame
    tests: tuple[str, ...]
    marker: Marker | None
    priors: Priors
    patients: int
    seed: int

    def rows(self, table: pd.DataFrame, model: str | None = None, cut: float | None = None) -> pd.DataFrame:
        """Give one model's rows of a table; by default those of the first that converged."""
        known = self.models[self.models["converged"] == "yes"]
        known = known[(known["model"] == model) | (model is None)]
        known = known if cut is None or np.isnan(cut) else known[known["cut"] == cut]
        if known.empty:
            raise InputError(f"No such model converged. The models are {listing(self.models['model'].unique())}.")
        return table.merge(known[["model", "cut"]].head(1))


@public
@naming_files
def marker_accuracy(
    data: Tables,
    *,
    tests: Sequence[str] = (),
    count: str | None = None,
    marker: str | None = None,
    cuts: Sequence[float] = (),
    positive: Positive | None = None,
    priors: Sequence[str] | Mapping[str, str] = (),
    dependent: Sequence[str] = (),
    stage: str | None = None,
    n_stage: str | None = None,
    area: str | None = None,
    repeats: Repeats = "stop",
    ess: int = EFFECTIVE_DRAWS,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[RowOptions],
) -> Accuracy:
    """Estimate the accuracy of 2 to 10 imperfect tests of one hidden condition.

    Parameters
    ----------
    data
        A table with a row a patient, a tissue core or a pattern of results, as a path, a DataFrame or an AnnData's
        ``obs``; or a list of tables to join.
    tests, count
        The columns of binary results, and the column of patients if each row is a pattern.
    marker, cuts, positive
        A candidate test, which is never assumed to be better than chance; the cuts of a continuous one; and whether
        values below a cut are positive, or by default those at or above it.
    priors
        Entries such as ``"nodes:se=60-70,sp=beta281/9"`` and ``"prevalence=uniform10-30"``, or a mapping such as
        ``{"nodes": "se=60-70"}``. A range is a Beta with that mean and a quarter of that width as its SD.
    dependent
        ``"none"`` (the default), ``"all"``, ``"each"`` (those two, and every pair), or the tests that are dependent.
        ``"nodes:se"`` is dependent only among patients with the condition, and ``"nodes:sp"`` only among those without.
    stage, n_stage
        Columns of overall and N stage, from which the further tests ``nodes`` and ``imaging`` are derived.
    area, repeats
        The column by which a patient's cores are weighted, or ``"equal"``; and whether other repeats of a patient
        stop the analysis or the first is kept.
    ess
        The effective number of draws to aim for.

    Returns
    -------
    Accuracy
        The prevalence and each test's sensitivity and specificity under each model, with the checks of the models.

    Examples
    --------
    >>> import pandas as pd
    >>> patterns = pd.DataFrame(
    ...     {"a": [1] * 4 + [0] * 4, "b": [1, 1, 0, 0] * 2, "c": [1, 0] * 4, "n": [62, 14, 11, 18, 9, 21, 15, 150]}
    ... )
    >>> estimates = emtscope.marker_accuracy(patterns, tests=["a", "b", "c"], count="n", ess=400).estimates
    """
    notes, patient = list[Note](), options.get("patient")
    table = patient_rows(data, options, notes, [marker, *tests], of_cores=marker if area else None)
    if marker is None and (cuts or positive or area):
        raise InputError(
            f"{option('cuts')}, {option('positive')} and {option('area')} describe a marker. Name its column with "
            f"{option('marker')}."
        )
    if count is not None and area is not None:
        raise InputError(
            f"{option('area')} is for rows of tissue cores, and {option('count')} for rows of patterns. Give one of "
            "them."
        )
    columns, candidate = reference_tests(table, tests, marker, staging_tests(table, stage, n_stage, notes)), None
    if marker is not None:
        table = with_cores_averaged(table, marker, area, patient, notes)
        numbers = measured if column_named(table, marker) else covariate
        values = numbers(table, marker, notes) if cuts else results_of(table, marker, directed=True)
        sided = bool(cuts) or high_or_low(table, marker)
        columns, candidate = [values, *columns], directed(values.name, positive, notes if sided else None)
    counts = counts_of(table, count, columns, notes) if columns and area is None else None
    if counts is None and columns:
        if marker is not None and repeats == "stop":
            stop_for_cores(table, columns[0], patients_of(table, patient))
        complete = pd.concat(columns, axis=1).notna().all(axis=1).to_numpy()
        reasons = one_per_patient(table, complete, patient=patient, repeats=repeats, used=columns, averaged=bool(area))
        if why := "; ".join(sorted(set(reasons) - {""})):
            notes.append(Note("rows-left-out", f"Left out {counted((reasons != '').sum(), 'row')}: {why}."))
        columns = [column[reasons == ""] for column in columns]
    inputs = latent_class_inputs(
        columns, counts, candidate, priors, staged=bool(stage), ess=ess, seed=seed, notes=notes
    )
    chosen = checked_cuts(inputs.results.iloc[:, 0], cuts) if cuts else [None]
    return fit_models(inputs, chosen, dependent, Resampler(seed, threads, scheduler), notes)


def reference_tests(
    table: pd.DataFrame, tests: Sequence[str], marker: str | None, staged: Sequence[pd.Series]
) -> list[pd.Series]:
    """Read the named tests other than the marker, and add those that stage implies."""
    known = {str(column.name) for column in staged}
    own = marker and (column_named(table, marker) or marker)
    named = [name for name in tests if name.lower() not in known and (column_named(table, name) or name) != own]
    return [*(results_of(table, name) for name in named), *staged]


def fit_models(
    inputs: LatentClassInputs,
    cuts: Sequence[float | None],
    dependent: Sequence[str],
    resampler: Resampler,
    notes: Sequence[Note],
) -> Accuracy:
    """Fit each structure at each cut."""
    structures, notes = inputs.structures(dependent), list(notes)
    fits = resampler.map(fit_model, inputs, [(cut, *structure) for cut in cuts for structure in structures.items()])
    tables = {
        name: pd.concat([fit[name] for fit in fits if len(fit[name])] or [fits[0][name]], ignore_index=True)
        for name in fits[0]
    }
    if (tables["models"]["converged"] == "no").all():
        closest = tables["models"].sort_values("rhat").iloc[0]
        raise NotComputableError(
            f"The sampler failed: after {closest['draws']:,} draws R-hat is {closest['rhat']:.3f} and the effective "
            f"size {closest['ess']:.0f}, where under {GOOD_RHAT} and over {FEWEST_EFFECTIVE} are needed. The data may "
            f"allow several answers. Give priors with {option('priors')}, name fewer tests in {option('dependent')}, "
            f"or raise {option('ess')}."
        )
    if any((loaded.sum(axis=1) == 1).any() for loaded in structures.values()):
        notes.append(
            Note(
                "lone-dependent-test",
                "Dependence needs at least two tests, so in a class with only one dependent test the tests are "
                "independent.",
            )
        )
    if len(structures) > 1 and len(inputs.tests) == 3 and not inputs.nested:
        notes.append(
            Note(
                "five-models",
                "Busch et al.'s eight structures are five models: with one dependent test (their PDM4 to PDM6), a "
                "model is the independent one.",
            )
        )
    notes += [*inputs.priors.in_words(inputs.tests), *doubts(tables["models"], tables["conflicts"], inputs.priors)]
    return Accuracy(
        **tables, tests=tuple(inputs.tests), marker=inputs.marker, priors=inputs.priors,
        patients=int(inputs.counts.sum()), seed=inputs.seed, notes=tuple(notes),
    )  # fmt: skip
