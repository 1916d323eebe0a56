"""What a marker adds to established predictors of survival (Busch et al. 2018)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.tables import Tables, patient_rows
from emtscope.core.choices import Repeats, Ties
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import as_list
from emtscope.core.wording import shorten
from emtscope.markers.choices import RESAMPLES, RISK_CUTS, Positive
from emtscope.markers.increment import risk_tables as describe
from emtscope.markers.increment.complete_cases import Followed, read_followed
from emtscope.markers.increment.estimates import model_tests, moves, with_limits
from emtscope.markers.increment.resampling import Resampler, Rivals, check_resamples, resample_increment
from emtscope.markers.marker import Marker, checked_cuts, directed
from emtscope.markers.staging import staging_tests

BASE, CONTINUOUS, TREAT_ALL = "base", "continuous", "treat all"
_MOST_RISK_CUTS = 9


@dataclass(frozen=True)
class Increment:
    """A base model against one with the marker in each ``form``: ``continuous``, or a cut.

    Attributes
    ----------
    estimates
        ``form statistic estimate lower upper corrected``, the last for optimism.
    cox
        Each model's terms. Here and below, the form ``base`` is the model without the marker.
    risks, spread
        Each patient's predicted risk by the horizon, a column a form; and their percentiles.
    reclassification, calibration_tests
        The occupied cells of base against new risk category, and the calibration statistic over them.
    calibration, auc, net_benefit
        Observed against predicted risk in groups; the AUC over time; the decision curve.
    labels
        Each form of the marker in words.

    The statistic ``direction`` is 1 where positives fare worse and -1 where they fare better. Against a direction that
    was stated, the marker stays out of the predictions, so that its gains are zero.
    """

    estimates: pd.DataFrame
    cox: pd.DataFrame
    risks: pd.DataFrame
    spread: pd.DataFrame
    reclassification: pd.DataFrame
    calibration_tests: pd.DataFrame
    calibration: pd.DataFrame
    auc: pd.DataFrame
    net_benefit: pd.DataFrame
    labels: Mapping[str, str]
    marker: Marker
    patients: Followed
    risk_cuts: tuple[float, ...]
    resamples: int
    seed: int
    notes: tuple[str, ...]

    def statistics(self, form: str = CONTINUOUS) -> pd.DataFrame:
        """Give one form's estimates, indexed by statistic."""
        return self.estimates[self.estimates["form"] == form].drop(columns="form").set_index("statistic")


def marker_increment(
    data: Tables,
    *,
    time: str | Sequence[str],
    event: str,
    marker: str,
    horizon: float,
    base: Sequence[str] = (),
    stage: str | None = None,
    n_stage: str | None = None,
    cuts: Sequence[float] = (),
    positive: Positive | None = None,
    risk_cuts: Sequence[float] = RISK_CUTS,
    bootstrap: int = RESAMPLES,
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
) -> Increment:
    """Compare Cox models without and with a marker, on follow-up censored at the ``horizon``.

    Parameters
    ----------
    data
        A row a patient or tissue core; an AnnData, whose ``obs`` is used; or a list of tables to join.
    time, start, event, event_values, time_unit, id, patient, where, repeats, ties
        As for ``survival``.
    marker, base
        Columns, written as the covariates of ``survival`` are: the marker, and the established predictors.
    horizon
        The time by which risks are predicted, in the unit of ``time``.
    stage, n_stage
        Columns of overall and N stage, from which the predictors ``nodes`` and ``imaging`` are derived.
    cuts, positive
        Cuts at which the marker is also judged, and whether its ``"low"`` values are expected to be the risky ones, or
        by default its ``"high"`` ones. Low is below a cut. A marker of two values needs no cut.
    risk_cuts
        The limits of the risk categories.
    bootstrap
        The number of resamples, to each of which both models are refitted; 0 for no limits.
    area
        The column by which a patient's cores are weighted in the marker's mean, or ``equal``.
    seed, threads, scheduler
        The results depend on the seed, but not on the threads or the Dask cluster that do the work.
    """
    notes = list[str]()
    table = patient_rows(
        data,
        {"id": id, "patient": patient, "where": as_list(where)},
        notes,
        [marker, *as_list(base)],
        of_cores=marker if area else None,
    )
    if not len(base) and stage is None:
        raise InputError("Name the predictors that the marker is to improve on with --base, or give --stage.")
    patients = read_followed(
        table, time=time, event=event, marker=marker, base=base, staged=staging_tests(table, stage, n_stage, notes),
        horizon=float(horizon), area=area, event_values=event_values, time_unit=time_unit, patient=patient,
        start=start, repeats=repeats, ties=ties, notes=notes,
    )  # fmt: skip
    if not patients.base:
        raise NotComputableError(
            "The base predictors are constant among these patients, so there is nothing for the marker to add to. "
            "Name others with --base, widen --where, or judge the marker alone with 'emtscope survival'."
        )
    chosen = checked_cuts(patients.marker, cuts)
    candidate = directed(patients.marker.name, positive, notes if chosen else None)
    return judge_increment(
        patients, candidate, chosen, risk_cuts, bootstrap, Resampler(seed, threads, scheduler), notes
    )


def judge_increment(
    patients: Followed,
    marker: Marker,
    cuts: Sequence[float],
    risk_cuts: Sequence[float],
    resamples: int,
    resampler: Resampler,
    notes: Sequence[str],
) -> Increment:
    """Judge the marker as it is and at each cut."""
    check_resamples("--bootstrap", resamples)
    timeline, edges, notes = patients.timeline, checked_risk_cuts(risk_cuts), list(notes)
    forms = {CONTINUOUS: marker.oriented(patients.marker)} | {
        np.format_float_positional(cut, trim="-"): pd.Series(
            marker.is_positive(patients.marker, cut), name=marker.label(cut)
        )
        for cut in cuts
    }
    labels = {form: shorten(values.name, 44) for form, values in forms.items()}
    variables = {BASE: list(patients.base)} | {form: [*patients.base, values] for form, values in forms.items()}
    cox = {form: patients.cox(columns) for form, columns in variables.items()}
    for form in forms:
        if cox[form].summary["df"] <= cox[BASE].summary["df"]:
            raise NotComputableError(
                f"'{labels[form]}' can add nothing: among the patients at risk it is constant, or fixed by the base "
                "predictors. Take it out of --base, or choose another marker or cut."
            )
    notes += [note for model in cox.values() for note in model.notes]
    x = {form: patients.columns(columns) for form, columns in variables.items()}
    models = {form: timeline.fit(columns) for form, columns in x.items()}
    signs = {form: _expected_sign(marker.risky(values), x[form][:, -1]) for form, values in forms.items()}
    directions = {form: sign * np.sign(models[form].fit.coef[-1]) for form, sign in signs.items()}
    if marker.stated and not signs[CONTINUOUS]:
        notes.append("--positive has no effect on a marker of more than two categories.")
    counted = {form: BASE if marker.stated and directions.get(form) == -1 else form for form in models}
    predicted = {form: timeline.predict(models[used], x[used], edges) for form, used in counted.items()}
    cells = {form: describe.reclassification(timeline, predicted[BASE], predicted[form], edges) for form in forms}
    if any(model.fit.diverges.any() for model in models.values()):
        notes.append(
            "A fit diverges. Its likelihood-ratio test stands, but some of its risks are at their limit of 0 or 1, "
            "which flatters the other measures."
        )

    rivals = Rivals(
        timeline, list(x.values()), list(models.values()), edges, [marker.stated * s for s in signs.values()]
    )
    drawn = resampler.repeat(resample_increment, rivals, resamples, len(timeline.time)) if resamples else None
    estimates = {}
    for i, (form, label) in enumerate(labels.items()):
        before, after = predicted[BASE], predicted[form]
        table, counts = with_limits(
            timeline.compare(before, after), None if drawn is None else drawn[:, i], label, notes
        )
        single = model_tests(cox[BASE], cox[form], label, notes) | {"direction": directions[form] or np.nan}
        single |= moves(before, after, cells[form], timeline) | counts
        further = [dict(zip(table.columns, (name, *np.atleast_1d(v)), strict=False)) for name, v in single.items()]
        estimates[form] = pd.concat([table, pd.DataFrame(further)])

    risk = {form: prediction.risk for form, prediction in predicted.items()}
    sizes = (describe.SMALLEST_CELL, 1)
    tests = {
        f: pd.DataFrame([{"smallest_cell": n, **describe.calibration_test(c, timeline, n)} for n in sizes])
        for f, c in cells.items()
    }
    return Increment(
        describe.stacked(estimates),
        describe.stacked({form: model.terms for form, model in cox.items()}),
        pd.DataFrame({"patient": patients.names, **risk}).iloc[patients.rows.argsort()].reset_index(drop=True),
        describe.stacked({form: describe.spread(own) for form, own in risk.items()}),
        describe.stacked(cells),
        describe.stacked(tests),
        describe.stacked({form: describe.calibration_groups(timeline, own) for form, own in risk.items()}),
        describe.stacked({form: describe.auc_over_time(patients, models[m], x[m]) for form, m in counted.items()}),
        describe.stacked(
            {form: describe.net_benefit(timeline, own) for form, own in (risk | {TREAT_ALL: risk[BASE] + 1}).items()}
        ),
        labels, marker, patients, tuple(edges.tolist()), resamples, resampler.seed, tuple(dict.fromkeys(notes)),
    )  # fmt: skip


def _expected_sign(risky: np.ndarray | None, column: np.ndarray) -> float:
    """Give the sign expected of a centred column's coefficient. A factor's column may stand for either level."""
    return 0 if risky is None else np.sign((risky - risky.mean()) @ column)


def checked_risk_cuts(risk_cuts: Sequence[float]) -> np.ndarray:
    """Give the limits of the risk categories as rising proportions; all of 1 or more are percentages."""
    edges = np.unique(np.atleast_1d(risk_cuts).astype(float))
    edges = edges / 100 if (edges >= 1).all() else edges
    if not (1 <= len(edges) <= _MOST_RISK_CUTS and ((edges > 0) & (edges < 1)).all()):
        raise InputError(f"--risk-cuts takes 1 to {_MOST_RISK_CUTS} risks between 0 and 1, as in 0.2,0.3,0.4.")
    return edges
