"""A search for a marker's cut in words, tables and figures."""

import numpy as np

from emtscope.core.citations import Cited
from emtscope.core.wording import count, interval, number, p_value, shorten
from emtscope.markers.accuracy import report as accuracy
from emtscope.markers.citations import BUSCH_2018, LAUSEN_1992, PENCINA_2011
from emtscope.markers.cutpoints.analysis import Cutpoints
from emtscope.markers.increment import report as increment
from emtscope.outcomes.citations import COX_1972
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel


def cutpoints_report(result: Cutpoints) -> Report:
    """Present the best cut, how far it can be trusted, and all the others."""
    tables = {"cutpoints": result.cuts, "best_cut": result.best.to_frame().T, "best_cut_km": result.curves.km}
    findings, methods = _best(result), [_method(result)]
    if (model := result.accuracy) is not None:
        marker = model.estimates[model.estimates["test"] == model.tests[0]].set_index("parameter")
        se, sp = (accuracy.percent(marker.loc[parameter]) for parameter in ("se", "sp"))
        findings.append(
            Finding(f"At the best cut, sensitivity is {se} and specificity {sp}.", "", "How accurate is it?")
        )
        methods.append(accuracy.method(model))
    record = increment.run_record(result.patients, result.marker, result.seed)
    return Report(
        tables, [*findings, increment.overview(result.patients)], lambda: _sections(result), methods, record=record
    )


def _best(result: Cutpoints) -> list[Finding]:
    best, patients = result.best, result.patients
    row, name = result.cuts[result.cuts["cut"] == best["cut"]].iloc[0], shorten(result.marker.name)
    ratio = (
        f"a hazard ratio of {interval(*row[['hr', 'lower', 'upper']])}"
        if np.isfinite(row["hr"])
        else "no finite hazard ratio"
    )
    findings = [
        Finding(
            f"The best of {count(int(best['cuts_searched']), 'cut')} is {result.marker.label(best['rounded_cut'])}, "
            f"with {count(int(best['n_positive']), 'positive')} and {ratio}"
            + (f", adjusted for {increment.base_names(patients)}" if patients.base else "")
            + (
                f"; corrected for the search, that ratio is {best['hr_corrected']:.2f}."
                if np.isfinite(best["hr_corrected"])
                else "."
            ),
            f"Any cut between {best['highest_below']:.7g} and {best['cut']:.7g} gives the same groups. The search "
            "exaggerates the uncorrected ratio, and the cut's other figures too.",
            f"Where is the best cut of {name}?",
            "best_cut_curves",
        )
    ]
    if best["permutations"]:
        p, least = best["p_corrected"], best["p_corrected"] * (best["permutations"] + 1) < 1.5
        beyond = " beyond the base model" * bool(patients.base)
        lausen = f" Lausen and Schumacher's approximation gives {p_value(best['p_lausen_schumacher'])}."
        trend = increment.trend(result.marker, patients.marker, row["z"])
        if p > SIGNIFICANT:
            told = f"there is no evidence that {name} is related to the outcome{beyond}."
        elif row["z"] > 0:
            told = f"{name} is related to the outcome{beyond}, and {trend}."
        else:
            told = f"{name} is no gain, as it runs the wrong way: {trend}. {increment.wrong_way(result.marker)}"
        findings.append(Finding(
            f"Corrected for the search, {f'p ≤ {p:.1g}' if least else p_value(p)}: {told}",
            f"Uncorrected, the likelihood-ratio test gives {p_value(best['lr_p'])}."
            + lausen * int(np.isfinite(best["p_lausen_schumacher"])),
            "Is the best cut better than chance?",
        ))  # fmt: skip
    if np.isfinite(best["cut_lower"]) and best["cuts_searched"] > 1:
        findings.append(Finding(
            f"In 95% of bootstrap resamples the best cut lies from {number(best['cut_lower'])} to "
            f"{number(best['cut_upper'])}.",
            "Confirm a cut in other patients before using it.",
            "How sure is its place?",
            "cutpoints",
        ))  # fmt: skip
    return findings


def _method(result: Cutpoints) -> Cited:
    patients, permutations = result.patients, int(result.best["permutations"])
    model, resampled = f"an empty Cox model ({COX_1972})", "permuted the outcomes"
    if patients.base:
        model = f"a Cox model ({COX_1972}) of {increment.base_names(patients)}"
        resampled = (
            "reassigned the outcomes to the patients in proportion to their hazards under the base model, and refitted "
            "it"
        )
    censored = bool(np.isfinite(patients.horizon))
    text = (
        f"As {BUSCH_2018} recommend, {shorten(result.marker.name)} was added at each cut to {model}"
        + f", with follow-up censored at {patients.by_horizon}. NRI uses Kaplan-Meier risks ({PENCINA_2011}), and IDI "
        "weights events by the inverse probability of remaining uncensored"
        * censored
        + f". The best cut has the largest standardised sum of that model's martingale residuals ({LAUSEN_1992})."
        + f" Its p-value was corrected by repeating the search {permutations:,} times, having {resampled}."
        * bool(permutations)
        + " Its hazard ratio was corrected for optimism by repeating the search in bootstrap resamples."
        * int(np.isfinite(result.best["hr_corrected"]))
    )
    return Cited(text, BUSCH_2018, COX_1972, *[PENCINA_2011] * censored, LAUSEN_1992)


def _sections(result: Cutpoints) -> list[Section]:
    from emtscope.markers.cutpoints.figures import cut_tradeoffs, strips
    from emtscope.outcomes.figures.survival import survival_curves
    from emtscope.report.style import colours

    caption = (
        "What each cut gains and loses; the vertical line is the best. Bands are 95% intervals for a cut chosen "
        "beforehand, and gains are over the base model."
    )
    picture = Picture("cutpoints", caption, [panel(cut_tradeoffs, result)], (4.8, 1.25 * len(strips(result))))
    columns = ["cut", "n_positive", "hr", "lower", "upper", "lr_p", "p_corrected", "c_new", "nri_event", "nri_nonevent"]
    shown = result.cuts.filter([*columns, "idi", "se", "sp"])
    tables = [
        Table("The best cut.", result.best.dropna().to_frame().T, "best_cut.tsv"),
        Table("Each cut.", shown, "cutpoints.tsv"),
    ]
    caption = (
        "Kaplan-Meier curves on each side of the best cut, unadjusted. The cut was chosen to separate them, so the "
        "gap is exaggerated and the bands are too narrow."
    )
    palette = colours(["low", "high"] if result.best["z"] > 0 else ["high", "low"])
    curves = Picture("best_cut_curves", caption, [panel(survival_curves, result.curves, palette=palette)])
    return [Section("Cuts", pictures=[picture, curves], tables=tables)]
