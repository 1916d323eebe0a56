"""A marker's prediction increment in words, tables and figures."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.design import is_factor
from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, interval, number, p_value, shorten
from emtscope.markers.citations import BUSCH_2018, PENCINA_2011, VICKERS_2006
from emtscope.markers.increment.analysis import CONTINUOUS, Increment
from emtscope.markers.increment.complete_cases import CompleteCases
from emtscope.markers.increment.risk_tables import SMALLEST_CELL, category_names
from emtscope.markers.marker import Marker
from emtscope.outcomes.citations import COX_1972, UNO_2007
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

_MOST_TOLD = 5
_ROWS = {
    "hr": "Hazard ratio", "lr_p": "Likelihood-ratio p", "c_base": "C-index, base model",
    "c_new": "C-index, with marker", "c_gain": "C-index, gain", "auc_base": "AUC, base model",
    "auc_new": "AUC, with marker", "moved_up": "Moved up", "moved_down": "Moved down", "nri_event": "Event NRI",
    "nri_nonevent": "Non-event NRI", "idi": "IDI",
    "calibration_p_base": "Calibration p, base model", "calibration_p_new": "Calibration p, with marker",
}  # fmt: skip
_CORRECTED = ("c_new", "c_gain", "nri_event", "nri_nonevent", "idi")


def increment_report(result: Increment) -> Report:
    """Present the marker as it is and at each cut."""
    tables = {
        "increment": result.estimates,
        "increment_cox": result.cox,
        "predicted_risks": result.risks,
        "risk_spread": result.spread,
        "reclassification": result.reclassification,
        "calibration_tests": result.calibration_tests,
        "calibration": result.calibration,
        "auc_over_time": result.auc,
        "net_benefit": result.net_benefit,
    }
    record = run_record(result.patients, result.marker, result.seed) | {
        "risk_cuts": result.risk_cuts,
        "resamples": result.resamples,
    }
    findings = [*(_verdict(result, form) for form in list(result.labels)[:_MOST_TOLD]), overview(result.patients)]
    return Report(tables, findings, lambda: _sections(result), [method(result)], record=record)


def run_record(patients: CompleteCases, marker: Marker, seed: int) -> dict[str, object]:
    """Give the entries of ``run.json`` that say who was analysed, and how."""
    return {
        "seed": seed,
        "patients": len(patients.rows),
        "events": int(patients.timeline.event.sum()),
        "horizon": patients.horizon if np.isfinite(patients.horizon) else None,
        "time_unit": patients.outcome.time_unit or None,
        "base": [column.name for column in patients.base],
        "ties": "efron" if patients.timeline.efron else "breslow",
        "positive": marker.positive,
    }


def base_names(patients: CompleteCases) -> str:
    """Give 'age and stage'."""
    names = [shorten(column.name, 30) for column in patients.base]
    return all_of(names) if len(names) <= _MOST_TOLD else f"the {len(names)} base predictors"


def overview(patients: CompleteCases) -> Finding:
    """Count the patients and their events."""
    timeline = patients.timeline
    counted = f"Of {count(len(timeline.time), 'patient')}, {timeline.event.sum():,} had the event"
    question = "Who was analysed?"
    if np.isinf(patients.horizon):
        return Finding(f"{counted}.", question=question)
    return Finding(
        f"{counted} by {patients.by_horizon}, a Kaplan-Meier risk of {timeline.risk:.0%}.",
        f"{(timeline.time[~timeline.event] < patients.horizon).sum():,} were censored before then.",
        question,
    )


def _three_decimals(value: float) -> str:
    return "NA" if np.isnan(value) else f"{value:z.3f}"


def _with_limits(row: pd.Series) -> str:
    estimate, lower, upper = map(_three_decimals, row[["estimate", "lower", "upper"]])
    return estimate if np.isnan(row["lower"]) else f"{estimate} ({lower} to {upper})"


def trend(marker: Marker, values: pd.Series, direction: float) -> str:
    """Give 'higher CDH1 goes with a lower risk'; the ``direction`` is positive if the positives fare worse."""
    risk = "a higher risk" if (direction > 0) == (marker.positive == "high") else "a lower risk"
    if not is_factor(values):
        return f"higher {shorten(marker.name, 30)} goes with {risk}"
    first, last = map(shorten, values.cat.remove_unused_categories().cat.categories)
    return f"'{last}' goes with {risk} than '{first}'"


def wrong_way(marker: Marker) -> str:
    """Say what follows if positives fare better than negatives."""
    if marker.stated:
        return f"That is against {option('positive', marker.positive)}, so its gains are zero."
    low = option("positive", "low")
    return f"The tables describe the model as fitted. They show a gain only if you expected this: give {low}."


def _trend(result: Increment, form: str) -> str:
    if np.isfinite(direction := result.statistics(form)["estimate"]["direction"]):
        return f": {trend(result.marker, result.patients.marker, direction)}"
    terms = result.cox[(result.cox["form"] == form) & (result.cox["variable"] == result.marker.name)]
    reference, levels = terms["reference"].iloc[0], result.patients.marker.cat.remove_unused_categories().cat.categories
    ratios = pd.Series([*terms["hr"], 1], [*levels.drop(reference), reference])
    highest, lowest = shorten(ratios.idxmax()), shorten(ratios.idxmin())
    return f": the risk is highest for '{highest}' and lowest for '{lowest}'" if ratios.notna().all() else ""


def _verdict(result: Increment, form: str) -> Finding:
    """Say whether one form of the marker adds to the base model, in which direction, and how much."""
    found, label, base = result.statistics(form), result.labels[form], base_names(result.patients)
    value, ratio, corrected = found["estimate"], found.loc["hr"], found["corrected"]["c_gain"]
    related, test = value["lr_p"] < SIGNIFICANT, f"(likelihood-ratio {p_value(value['lr_p'])})"
    hazard, question = "", f"Does {label} add to {base}?"
    figure = "net_benefit" * (form == next(iter(result.labels)))
    if np.isfinite(ratio["estimate"]):
        numeric = form == CONTINUOUS and result.patients.marker.nunique() > 2
        term = result.cox[result.cox["form"] == form].iloc[-1]
        basis = " per unit" * numeric
        if pd.notna(term["reference"]):
            basis = f" for {shorten(term['term'])} against {shorten(term['reference'])}"
        hazard = f"Its hazard ratio is {interval(*ratio.iloc[:3])}{basis}. "
    if value["direction"] < 0 and (related or result.marker.stated):
        runs = "runs the wrong way" if related else "leans the wrong way"
        told = f"{label} is no gain over {base}, as it {runs}{_trend(result, form)} {test}."
        return Finding(f"{told} {wrong_way(result.marker)}", hazard.strip(), question, figure)
    adds = f"{label} adds to {base}"
    return Finding(
        (adds + _trend(result, form) if related else f"There is no evidence that {adds}")
        + f" {test}; the C-index goes from {value['c_base']:.3f} to {value['c_new']:.3f}"
        + (f", a gain of {corrected:z.3f} after correction for optimism." if np.isfinite(corrected) else "."),
        f"{hazard}The C-index is the share of pairs of patients whose risks are in the right order. The integrated "
        f"discrimination improvement (IDI) is {_with_limits(found.loc['idi'])}. {value['moved_up']:,.0f} patients move "
        f"up a risk category and {value['moved_down']:,.0f} down: the net reclassification index (NRI) is "
        f"{_with_limits(found.loc['nri_event'])} for events and {_with_limits(found.loc['nri_nonevent'])} for others.",
        question,
        figure,
    )


def method(result: Increment, added: str | None = None) -> Cited:
    """Describe the models and their measures."""
    patients = result.patients
    text = (
        f"Following {BUSCH_2018}, Cox models ({COX_1972}) of {base_names(patients)}, without and with "
        f"{added or shorten(result.marker.name)}, were fitted to the same patients, censored at "
        f"{patients.by_horizon}, with {'Efron' if patients.timeline.efron else 'Breslow'}'s method for ties, and "
        "compared by the likelihood-ratio test. Harrell's C-index counts tied risks half. The net reclassification "
        f"indices (NRI; {PENCINA_2011}), for the risk categories "
        f"{all_of(category_names(np.array(result.risk_cuts)))}, and net benefit ({VICKERS_2006}) use "
        f"Kaplan-Meier risks. The integrated discrimination improvement (IDI) and the time-dependent AUC ({UNO_2007}) "
        "weight events by the inverse probability of remaining uncensored."
        + " A fit in which the marker ran against its expected direction was counted as no gain." * result.marker.stated
        + (
            f" Percentile limits and the correction for optimism come from {result.resamples:,} bootstrap resamples, "
            "to each of which both models were refitted."
        )
        * bool(result.resamples)
    )
    return Cited(text, BUSCH_2018, COX_1972, PENCINA_2011, VICKERS_2006, UNO_2007)


def side_by_side(columns: Sequence[tuple[str, pd.DataFrame]]) -> pd.DataFrame:
    """Give the paper's table: a row a statistic, and a column for each named table of statistics."""

    def cell(name: str, row: pd.Series) -> str:
        if name == "hr" and np.isfinite(row["estimate"]):
            return interval(*row.iloc[:3])
        return _with_limits(row) if name.startswith(("c_", "auc", "nri", "idi")) else number(row["estimate"])

    rows = [[label, *(cell(name, found.loc[name]) for _, found in columns)] for name, label in _ROWS.items()]
    if any(found["corrected"].notna().any() for _, found in columns):
        for name in _CORRECTED:
            cells = (_three_decimals(found["corrected"][name]) for _, found in columns)
            rows.append([f"{_ROWS[name]}, corrected", *cells])
    table = pd.DataFrame(rows, columns=["statistic", *(name for name, _ in columns)])
    return table.loc[:, ~table.columns.duplicated()]


def _sections(result: Increment) -> list[Section]:
    from emtscope.markers.increment import figures as plot

    by, forms = result.patients.by_horizon, list(result.labels)[: plot.MOST_FORMS]

    def picture(name: str, caption: str, draw: Callable) -> Picture:
        side = 2.8 if len(forms) == 1 else 2.1
        return Picture(name, caption, [panel(draw, result, form) for form in forms], (side, side), share_y=True)

    summary = side_by_side([(label, result.statistics(form)) for form, label in result.labels.items()])
    terms = result.cox.drop(columns="variable").fillna({"reference": "", "note": ""})
    caption = f"Left: the decision curve for the event by {by}. Right: the AUC for the events up to each time."
    return [
        Section(
            "What the marker adds",
            [
                "These figures come from the patients to whom the models were fitted, so even a useless marker tends "
                "to raise them. The likelihood-ratio test says whether the marker adds; the corrected figures, how "
                "much."
            ],
            [
                Picture(
                    "net_benefit",
                    caption,
                    [panel(plot.decision_curve, result), panel(plot.auc_over_time, result)],
                    (3.4, 2.7),
                )
            ],
            [
                Table(
                    "The marker as a continuous value and at each cut, with 95% confidence limits.",
                    summary.head(12),
                    "increment.tsv",
                ),
                Table("Calibration, and figures corrected for optimism.", summary.iloc[12:], "increment.tsv"),
                Table("The Cox models.", terms, "increment_cox.tsv"),
            ],
        ),
        Section(
            f"Risk by {by}",
            pictures=[
                picture(
                    "risks",
                    "Each patient's predicted risk without and with the marker, by outcome. Lines divide the risk "
                    "categories; equal risks are jittered.",
                    lambda result, form, ax: plot.risks_before_and_after(result, form, legend=form == forms[-1], ax=ax),
                ),
                picture(
                    "reclassification",
                    "Patients in each pair of categories, and their Kaplan-Meier risk. Red moved up and green down.",
                    plot.reclassification,
                ),
                picture(
                    "calibration",
                    "Kaplan-Meier risk, with 95% limits, in groups of predicted risk.",
                    plot.risk_calibration,
                ),
            ],
            tables=[
                Table("The spread of predicted risk.", result.spread, "risk_spread.tsv"),
                Table(
                    "Reclassification; observed is the Kaplan-Meier risk.",
                    result.reclassification,
                    "reclassification.tsv",
                ),
                Table(
                    f"Reclassification calibration, over cells of {SMALLEST_CELL} patients or more and over all. A "
                    "small p suggests poor calibration. The statistic is tested after dividing by its inflation by "
                    "censoring.",
                    result.calibration_tests,
                    "calibration_tests.tsv",
                ),
            ],
        ),
    ]
