"""Every cut of a continuous marker: what each gains and loses, and whether the best is better than chance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.tables import Tables, patient_rows
from emtscope.core.choices import Repeats, Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import as_list
from emtscope.core.wording import count, shorten
from emtscope.markers.accuracy.analysis import Accuracy, fit_panel, reference_tests
from emtscope.markers.accuracy.models import build_panel
from emtscope.markers.accuracy.priors import prior_entries
from emtscope.markers.choices import EFFECTIVE_DRAWS, PERMUTATIONS, RESAMPLES, RISK_CUTS, SMALLEST_SHARE, Positive
from emtscope.markers.cutpoints.search import Search, largest_by_chance, lausen_schumacher, resample_best_cut
from emtscope.markers.cutpoints.sweep import accuracy_by_cut, increment_by_cut, spaced
from emtscope.markers.increment.analysis import checked_risk_cuts
from emtscope.markers.increment.complete_cases import Followed, read_followed
from emtscope.markers.increment.resampling import Resampler, check_resamples
from emtscope.markers.marker import Marker, checked_cuts, directed
from emtscope.markers.staging import staging_tests
from emtscope.outcomes.curves import Curves, compare_curves

# Patients times cuts. Beyond this, fitting every cut would take quadratic time.
_MOST_WORK = 20_000_000
_FEWEST_TABULATED = 100
_MOST_SAMPLED = 200
_QUICK_DRAWS = 1000
# With fewer, p cannot reach 0.05.
_FEWEST_PERMUTATIONS = 19


@dataclass(frozen=True)
class Cutpoints:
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
    patients: Followed
    seed: int
    notes: tuple[str, ...]


def marker_cutpoints(
    data: Tables,
    *,
    time: str | Sequence[str],
    event: str,
    marker: str,
    horizon: float | None = None,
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
    dependent: str | Sequence[str] = "none",
    ess: int = EFFECTIVE_DRAWS,
    area: str | None = None,
    start: str | None = None,
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    repeats: Repeats = "stop",
    ties: Ties = "efron",
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Cutpoints:
    """Judge a marker at every cut, and correct the best one's p-value for the search.

    Options not listed here are those of ``marker_increment`` and ``marker_accuracy``.

    Parameters
    ----------
    horizon, base, stage
        All optional. Without a horizon all follow-up is used, and there is no NRI, IDI or AUC.
    cuts, min_share
        The cuts to search; by default every value that leaves this share of the patients on each side.
    permutations
        How often the search is repeated with the marker made useless, for the corrected p-value.
    bootstrap
        How often it is repeated in resampled patients, for the range of the best cut.
    tests, priors
        With either, accuracy is estimated too. The tests default to those that have priors or come from ``stage``.
    """
    notes = list[str]()
    table = patient_rows(
        data,
        {"id": id, "patient": patient, "where": as_list(where)},
        notes,
        [marker, *as_list(base), *as_list(tests)],
        of_cores=marker if area else None,
    )
    check_resamples("--bootstrap", bootstrap)
    check_resamples("--permutations", permutations, _FEWEST_PERMUTATIONS)
    staged, edges = staging_tests(table, stage, n_stage, notes), checked_risk_cuts(risk_cuts)
    patients = read_followed(
        table, time=time, start=start, event=event, marker=marker, base=base, staged=staged, horizon=horizon, area=area,
        event_values=event_values, time_unit=time_unit, patient=patient, repeats=repeats, ties=ties, notes=notes,
    )  # fmt: skip
    search = _search(patients, cuts, min_share, notes)
    candidate, n = directed(patients.marker.name, positive, notes), len(search.values)
    panel, named = None, prior_entries(priors)
    if len(tests) or named:
        others = tests if len(tests) else list(dict.fromkeys(name for name, _ in named if column_named(table, name)))
        columns = [patients.marker, *(c.iloc[patients.rows] for c in reference_tests(table, others, marker, staged))]
        panel = build_panel(columns, None, candidate, priors, staged=bool(staged), ess=ess, seed=seed, notes=notes)
    elif dependent not in ("none", ["none"]):
        raise InputError("--dependent belongs to the accuracy model. Name its other tests with --tests and --prior.")

    resampler, size = Resampler(seed, threads, scheduler), np.abs(search.z)
    top = int(size.argmax())
    shown = spaced(np.flatnonzero(search.scale), max(_MOST_WORK // n, _FEWEST_TABULATED), top)
    if len(shown) < np.count_nonzero(search.scale):
        notes.append(f"All cuts were searched; the table has the best and {len(shown) - 1:,} evenly spaced others.")
    found = increment_by_cut(search, candidate, search.cuts[shown], edges, resampler, np.isfinite(patients.horizon))
    found.insert(1, "highest_below", search.values[search.order][search.below[shown] - 1])
    found.insert(10, "z", search.z[shown] * (1 if candidate.positive == "low" else -1))
    found.insert(11, "p_corrected", np.nan)
    critical = np.nan
    if permutations:
        chance = np.sort(resampler.repeat(largest_by_chance, search, permutations, n))
        critical = np.quantile(chance, 0.95)
        # A permutation that repeats the data must count, whatever the order of its sums.
        found["p_corrected"] = (1 + permutations - chance.searchsorted(size[shown] * (1 - 1e-9))) / (1 + permutations)
    if diverging := found["coef"].isna().sum():
        notes.append(f"The fit diverges at {count(diverging, 'cut')}, whose hazard ratio is infinite and left out.")

    row = int(shown.searchsorted(top))
    best = found.iloc[row][["cut", "highest_below", "n_positive", "z", "lr_p", "p_corrected"]].to_dict()
    plain = not patients.base and not len(np.atleast_1d(cuts))
    best |= {
        "rounded_cut": _shortest(best["highest_below"], best["cut"]),
        "p_lausen_schumacher": lausen_schumacher(size[top], min_share) if plain else np.nan,
        "z_critical": critical, "cuts_searched": np.count_nonzero(search.scale),
        "permutations": permutations, **_stability(search, found["coef"].iloc[row], bootstrap, resampler, notes),
    }  # fmt: skip
    accuracy = None
    if panel is not None:
        sampled = found["cut"].to_numpy()[spaced(np.arange(len(found)), _MOST_SAMPLED, row)]
        quick = replace(panel, ess=min(ess, _QUICK_DRAWS))
        found = found.merge(accuracy_by_cut(quick, sampled, dependent, resampler, notes), how="left")
        if len(sampled) < len(found):
            notes.append(f"Accuracy was estimated at the best cut and {len(sampled) - 1} evenly spaced others.")
        try:
            accuracy = fit_panel(panel, [best["cut"]], dependent, (), threads=1, scheduler=None)
        except NotComputableError as error:
            notes.append(f"Accuracy was not checked at the best cut. {error}")
    curves = _curves(patients, candidate, best["rounded_cut"])
    return Cutpoints(found, pd.Series(best, dtype=float), curves, accuracy, candidate, patients, seed, tuple(notes))


def _search(patients: Followed, cuts: Sequence[float], min_share: float, notes: list[str]) -> Search:
    name, given = shorten(patients.marker.name), checked_cuts(patients.marker, cuts)
    if isinstance(patients.marker.dtype, pd.CategoricalDtype):
        raise InputError(f"The marker '{name}' holds categories, which cannot be cut. Choose a column of numbers.")
    if not 0 < min_share <= 0.5:
        raise InputError("--min-share is the smallest share of patients on a side of a cut: above 0, and 0.5 at most.")
    if patients.base:
        notes += patients.cox(patients.base).notes
    values, x = patients.marker.to_numpy(float), patients.columns(patients.base)
    smallest = 1 if given else int(np.ceil(round(min_share * len(values), 6)))
    search = Search(patients.timeline, x, patients.timeline.fit(x), values, np.unique(given or values), smallest)
    if not search.z.any():
        raise NotComputableError(
            f"No cut of '{name}' can be judged: each leaves under {count(smallest, 'patient')} on one side, or tells "
            "nothing that the base predictors do not. Lower --min-share, or check --base."
        )
    if given and not search.scale.all():
        notes.append(f"Left out {count((search.scale == 0).sum(), 'cut')} that the base predictors already make.")
    return search


def _curves(patients: Followed, marker: Marker, cut: float) -> Curves:
    sides = [f"< {cut:.10g}", f"≥ {cut:.10g}"]
    side = pd.Categorical.from_codes((patients.marker >= cut).astype(int), sides)
    side = side.reorder_categories(sides[::-1]) if marker.positive == "low" else side
    curves = compare_curves(patients.censored, pd.Series(side, name=marker.name))
    return replace(curves, logrank=curves.logrank.head(0))


def _shortest(above: float, most: float) -> float:
    """Give the number with the fewest decimals that divides the patients as the cut ``most`` does."""
    candidates = (round(np.floor(most * 10.0**places) / 10.0**places, places) for places in range(15))
    return next((cut for cut in candidates if above < cut <= most), most)


def _stability(search: Search, coef: float, resamples: int, resampler: Resampler, notes: list[str]) -> dict[str, float]:
    drawn = (
        resampler.repeat(resample_best_cut, search, resamples, len(search.values)) if resamples else np.empty((0, 2))
    )
    cuts, optimism = drawn[:, 0], pd.Series(drawn[:, 1]).mean()
    good = cuts[np.isfinite(cuts)]
    if failed := len(cuts) - len(good):
        notes.append(f"{failed:,} of {count(resamples, 'resample')} failed, as they allowed no cut, and were left out.")
    lower, upper = np.quantile(good, [0.025, 0.975], method="inverted_cdf") if len(good) else (np.nan, np.nan)
    ratio = np.exp(np.sign(coef) * np.clip(abs(coef) - optimism, 0, abs(coef)))
    return {
        "cut_lower": lower,
        "cut_upper": upper,
        "hr_corrected": ratio,
        "resamples": resamples,
        "resamples_failed": failed,
    }
