"""Every cut of a continuous marker: what each gains and loses, and whether the best is better than chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.design import is_factor
from emtscope.clinical.tables import Tables, naming_files, patient_rows
from emtscope.core.choices import Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import OutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, shorten
from emtscope.markers.accuracy.analysis import Accuracy, fit_models, reference_tests
from emtscope.markers.accuracy.models import LatentClassInputs, latent_class_inputs
from emtscope.markers.accuracy.priors import prior_entries
from emtscope.markers.choices import EFFECTIVE_DRAWS, PERMUTATIONS, RESAMPLES, RISK_CUTS, SMALLEST_SHARE, Positive
from emtscope.markers.cutpoints.search import Search, largest_under_null, lausen_schumacher, resample_best_cut
from emtscope.markers.cutpoints.sweep import accuracy_by_cut, increment_by_cut, spaced
from emtscope.markers.increment.analysis import checked_risk_cuts
from emtscope.markers.increment.complete_cases import CompleteCases, read_complete_cases
from emtscope.markers.increment.resampling import Resampler, check_resamples
from emtscope.markers.marker import Marker, checked_cuts, directed
from emtscope.markers.staging import staging_tests
from emtscope.outcomes.curves import Curves, compare_curves
from emtscope.outcomes.times import Time
from emtscope.report.result import Result

# Patients times cuts. Beyond this, fitting every cut would take quadratic time.
_MOST_WORK = 20_000_000
_FEWEST_TABULATED = 100
_MOST_SAMPLED = 200
_QUICK_DRAWS = 1000
# With fewer, p cannot reach 0.05.
_FEWEST_PERMUTATIONS = 19


@dataclass(frozen=True)
class Cutpoints(
    Result,
    command="marker-cutpoints",
    title="Where to cut a marker",
    presenter="emtscope.markers.cutpoints.report:cutpoints_report",
):
    """A marker at each cut.

    Attributes
    ----------
    cuts
        A row a cut: the hazard ratio of positives, the tests, the increment and, given priors, the accuracy.
    best
        The cut with the largest log-rank statistic, its p-values, its 95% range over bootstrap resamples, and its
        hazard ratio corrected for the search.
    curves
        Survival on each side of the best cut, unadjusted, and without the test that the search would bias.
    accuracy
        The latent-class model at the best cut with its checks; None without priors.
    """

    cuts: pd.DataFrame
    best: pd.Series
    curves: Curves
    accuracy: Accuracy | None
    marker: Marker
    patients: CompleteCases
    seed: int


@public
@naming_files
def marker_cutpoints(
    data: Tables,
    *,
    marker: str,
    horizon: Time | None = None,
    base: Sequence[str] = (),
    stage: str | None = None,
    n_stage: str | None = None,
    cuts: Sequence[float] = (),
    min_share: float = SMALLEST_SHARE,
    positive: Positive | None = None,
    risk_cuts: Sequence[float] = RISK_CUTS,
    permutations: int = PERMUTATIONS,
    bootstrap: int = RESAMPLES,
    tests: Sequence[str] = (),
    priors: Sequence[str] | Mapping[str, str] = (),
    dependent: Sequence[str] = (),
    ess: int = EFFECTIVE_DRAWS,
    area: str | None = None,
    ties: Ties = "efron",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[OutcomeOptions],
) -> Cutpoints:
    """Judge a marker at every cut, and correct the best one's p-value for the search.

    Parameters
    ----------
    data
        A table with a row a patient or tissue core, as a path, a DataFrame or an AnnData's ``obs``; or a list of
        tables to join.
    marker, positive
        The column of the marker, and whether its ``"low"`` values are expected to be the risky ones, or by default
        its ``"high"`` ones.
    horizon, risk_cuts
        The time at which follow-up is censored, and the limits of the categories of risk by then. Without a horizon
        all follow-up is used, and there is no NRI, IDI or AUC.
    base, stage, n_stage
        Established predictors to adjust for, if any: columns, and ``nodes`` and ``imaging`` as derived from the
        columns of overall and N stage.
    cuts, min_share
        The cuts to search; by default every value that leaves this share of the patients on each side.
    permutations
        How often the search is repeated with the marker made useless, for the corrected p-value.
    bootstrap
        How often it is repeated in resampled patients, for the range of the best cut.
    tests, priors
        Columns of other binary tests, and priors such as ``"nodes:se=60-70,sp=95-99"``. With either, the marker's
        accuracy is estimated too. The tests default to those that have priors or come from ``stage``.
    dependent, ess
        The tests of that model which err together (or ``"all"``), and the effective number of draws to aim for.
    area
        The column by which a patient's cores are weighted in the marker's mean, or ``"equal"``.
    ties
        The Cox models' method for tied times.

    Returns
    -------
    Cutpoints
        A row for each cut, and the best one with its corrected p-value and hazard ratio.

    Examples
    --------
    >>> _, clinical = emtscope.simulate_cohort(150)
    >>> result = emtscope.marker_cutpoints(
    ...     clinical, time="os_months", event="status", marker="true_emt", permutations=99, bootstrap=50
    ... )
    >>> cut, p = result.best[["rounded_cut", "p_corrected"]]
    """
    notes = list[Note]()
    table = patient_rows(data, options, notes, [marker, *base, *tests], of_cores=marker if area else None)
    check_resamples("bootstrap", bootstrap)
    check_resamples("permutations", permutations, _FEWEST_PERMUTATIONS)
    staged, edges = staging_tests(table, stage, n_stage, notes), checked_risk_cuts(risk_cuts)
    patients = read_complete_cases(
        table, options, notes, marker=marker, base=base, staged=staged, horizon=horizon, area=area, ties=ties
    )
    search = _search(patients, cuts, min_share, notes)
    candidate, inputs, accuracy = directed(patients.marker.name, positive, notes), None, None
    if (named := prior_entries(priors)) or tests:
        others = tests or list(dict.fromkeys(name for name, _ in named if column_named(table, name)))
        columns = [patients.marker, *(c.iloc[patients.rows] for c in reference_tests(table, others, marker, staged))]
        inputs = latent_class_inputs(
            columns, None, candidate, priors, staged=bool(staged), ess=ess, seed=seed, notes=notes
        )
    elif set(dependent) - {"none"}:
        raise InputError(
            f"{option('dependent')} belongs to the accuracy model. Name its other tests with {option('tests')} and "
            f"{option('priors')}."
        )

    resampler = Resampler(seed, threads, scheduler)
    found, row = _tabulate(search, candidate, edges, resampler, horizon is not None, notes)
    found["p_corrected"], critical = _corrected(search, found["z"].abs().to_numpy(), permutations, resampler)
    best = found.iloc[row][["cut", "highest_below", "n_positive", "z", "lr_p", "p_corrected"]].to_dict()
    best |= {
        "rounded_cut": _shortest(best["highest_below"], best["cut"]),
        "p_lausen_schumacher": np.nan if patients.base or cuts else lausen_schumacher(abs(best["z"]), min_share),
        "z_critical": critical, "cuts_searched": np.count_nonzero(search.scale),
        "permutations": permutations, **_stability(search, found["coef"].iloc[row], bootstrap, resampler, notes),
    }  # fmt: skip
    if inputs is not None:
        found, accuracy = _with_accuracy(found, row, inputs, dependent, resampler, notes)
    curves = _curves(patients, candidate, best["rounded_cut"])
    return Cutpoints(
        found, pd.Series(best, dtype=float), curves, accuracy, candidate, patients, seed, notes=tuple(notes)
    )


def _search(patients: CompleteCases, cuts: Sequence[float], min_share: float, notes: list[Note]) -> Search:
    name, given = shorten(patients.marker.name), checked_cuts(patients.marker, cuts)
    if is_factor(patients.marker):
        raise InputError(f"The marker '{name}' holds categories, which cannot be cut. Choose a column of numbers.")
    if not 0 < min_share <= 0.5:
        raise InputError(
            f"{option('min_share')} is the smallest share of patients on a side of a cut: above 0, and 0.5 at most."
        )
    values = patients.marker.to_numpy(float)
    if patients.base:
        cox, x, base = patients.fit(patients.base)
        notes += cox.notes
    else:
        base = patients.timeline.fit(x := np.zeros((len(values), 1)))
    smallest = 1 if given else int(np.ceil(round(min_share * len(values), 6)))
    search = Search(patients.timeline, x, base, values, np.unique(given or values), smallest)
    if not search.z.any():
        raise NotComputableError(
            f"No cut of '{name}' can be judged: each leaves under {count(smallest, 'patient')} on one side, or adds "
            f"nothing to the base predictors. Lower {option('min_share')}, or check {option('base')}."
        )
    if given and not search.scale.all():
        notes.append(
            Note(
                "cuts-in-base",
                f"Left out {count((search.scale == 0).sum(), 'cut')} already implied by the base predictors.",
            )
        )
    return search


def _tabulate(
    search: Search, marker: Marker, risk_cuts: np.ndarray, resampler: Resampler, horizon: bool, notes: list[Note]
) -> tuple[pd.DataFrame, int]:
    """Give the table of cuts, and which of its rows is the best."""
    allowed, top = np.flatnonzero(search.scale), int(np.abs(search.z).argmax())
    shown = spaced(allowed, max(_MOST_WORK // len(search.values), _FEWEST_TABULATED), top)
    if len(shown) < len(allowed):
        said = f"All cuts were searched; the table has the best and {len(shown) - 1:,} evenly spaced others."
        notes.append(Note("cuts-thinned", said))
    found = increment_by_cut(search, marker, search.cuts[shown], risk_cuts, resampler, horizon)
    found.insert(1, "highest_below", search.values[search.order][search.below[shown] - 1])
    found.insert(10, "z", search.z[shown] * (1 if marker.positive == "low" else -1))
    found.insert(11, "p_corrected", np.nan)
    if diverging := found["coef"].isna().sum():
        said = (
            f"The Cox model does not converge at {count(diverging, 'cut')}, whose hazard ratio is infinite and left "
            "out."
        )
        notes.append(Note("cuts-diverge", said))
    return found, int(shown.searchsorted(top))


def _corrected(search: Search, size: np.ndarray, permutations: int, resampler: Resampler) -> tuple[np.ndarray, float]:
    """Give the p-value of each absolute statistic, corrected for the search, and the statistic at which it is 0.05."""
    if not permutations:
        return size * np.nan, np.nan
    chance = np.sort(resampler.repeat(largest_under_null, search, permutations, len(search.values)))
    # A permutation that repeats the data must count, whatever the order of its sums.
    return (1 + permutations - chance.searchsorted(size * (1 - 1e-9))) / (1 + permutations), np.quantile(chance, 0.95)


def _with_accuracy(
    found: pd.DataFrame,
    best: int,
    inputs: LatentClassInputs,
    dependent: Sequence[str],
    resampler: Resampler,
    notes: list[Note],
) -> tuple[pd.DataFrame, Accuracy | None]:
    """Add quick estimates at many cuts to the table, and fit the model with all its checks at the ``best`` row."""
    cuts = found["cut"].to_numpy()
    sampled = cuts[spaced(np.arange(len(cuts)), _MOST_SAMPLED, best)]
    quick = replace(inputs, ess=min(inputs.ess, _QUICK_DRAWS))
    found = found.merge(accuracy_by_cut(quick, sampled, dependent, resampler, notes), how="left")
    if len(sampled) < len(cuts):
        said = f"Accuracy was estimated at the best cut and {len(sampled) - 1} evenly spaced others."
        notes.append(Note("accuracy-thinned", said))
    try:
        accuracy = fit_models(inputs, [cuts[best]], dependent, Resampler(inputs.seed, 1, None), ())
    except NotComputableError as error:
        notes.append(caution("accuracy-unchecked", f"Accuracy was not checked at the best cut. {error}"))
        return found, None
    notes += accuracy.notes
    return found, accuracy


def _curves(patients: CompleteCases, marker: Marker, cut: float) -> Curves:
    sides = [f"< {cut:.10g}", f"≥ {cut:.10g}"]
    side = pd.Categorical.from_codes((patients.marker >= cut).astype(int), sides)
    side = side.reorder_categories(sides[::-1]) if marker.positive == "low" else side
    curves = compare_curves(patients.censored, pd.Series(side, name=marker.name))
    return replace(curves, logrank=curves.logrank.head(0), ratios=None)


def _shortest(above: float, most: float) -> float:
    """Give the number with the fewest decimals that divides the patients as the cut ``most`` does."""
    candidates = (round(np.floor(most * 10.0**places) / 10.0**places, places) for places in range(15))
    return next((cut for cut in candidates if above < cut <= most), most)


def _stability(
    search: Search, coef: float, resamples: int, resampler: Resampler, notes: list[Note]
) -> dict[str, float]:
    drawn = (
        resampler.repeat(resample_best_cut, search, resamples, len(search.values)) if resamples else np.empty((0, 2))
    )
    cuts, optimism = drawn[:, 0], pd.Series(drawn[:, 1]).mean()
    good = cuts[np.isfinite(cuts)]
    if failed := len(cuts) - len(good):
        notes.append(
            Note(
                "resamples-failed",
                f"{failed:,} of {count(resamples, 'resample')} failed, as they allowed no cut, and were left out.",
            )
        )
    lower, upper = np.quantile(good, [0.025, 0.975], method="inverted_cdf") if len(good) else (np.nan, np.nan)
    ratio = np.exp(np.sign(coef) * np.clip(abs(coef) - optimism, 0, abs(coef)))
    return {
        "cut_lower": lower,
        "cut_upper": upper,
        "hr_corrected": ratio,
        "resamples": resamples,
        "resamples_failed": failed,
    }
