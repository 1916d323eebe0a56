"""Latent-class accuracy in words, tables and figures."""

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.markers.accuracy.analysis import Accuracy
from emtscope.markers.citations import BUSCH_2018, QU_1996
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_MOST_CUTS_TOLD = _MOST_BEFORE_COMPARISON = 4
_MOST_MODELS_DRAWN = 60


def accuracy_report(result: Accuracy) -> Report:
    """Present every model; the findings lead with the first."""
    tables = {
        "accuracy": result.estimates,
        "predictive_values": result.predictive_values,
        "accuracy_models": result.models,
        "patterns": result.patterns,
        "prior_conflicts": result.conflicts,
        "loadings": result.loadings,
    }
    record = {
        "seed": result.seed,
        "patients": result.patients,
        "tests": result.tests,
        "positive": result.marker and result.marker.positive,
    }
    estimates = _estimates(result)
    return Report(
        {name: table for name, table in tables.items() if len(table)},
        [*estimates[:_MOST_BEFORE_COMPARISON], *_comparison(result), *estimates[_MOST_BEFORE_COMPARISON:]],
        lambda: _sections(result),
        [method(result)],
        record=record,
    )


def percent(row: pd.Series) -> str:
    """Give '61% (52 to 70%)' of a row of estimates."""
    places = int(row["upper"] - row["lower"] < 0.05 or not 0.005 < row["mean"] < 0.995)
    return f"{row['mean']:.{places}%} ({100 * row['lower']:.{places}f} to {row['upper']:.{places}%})"


def method(result: Accuracy) -> Cited:
    """Describe the model and its sampling."""
    dependent = (
        " Dependent tests shared a standard normal random effect, with half-normal(1) loadings, integrated by "
        "Gauss-Hermite quadrature."
    )
    return Cited(
        f"The accuracy of {all_of([shorten(test) for test in result.tests])} was estimated in "
        f"{count(result.patients, 'patient')} by a Bayesian probit latent-class model ({QU_1996}; {BUSCH_2018})."
        + dependent * bool(len(result.loadings))
        + "".join(f" {prior}" for prior in result.priors.in_words(result.tests))
        + " Priors not stated were uniform. Four chains of Hamiltonian Monte Carlo ran until the rank-normalised R-hat "
        "was below 1.01; estimates are posterior means with central 95% intervals.",
        QU_1996,
        BUSCH_2018,
    )


def _estimates(result: Accuracy) -> list[Finding]:
    findings, several = [], result.models["model"].nunique() > 1
    leading = result.models[result.models["converged"] == "yes"].drop_duplicates("cut").head(_MOST_CUTS_TOLD)
    for i, (model, cut) in enumerate(zip(leading["model"], leading["cut"], strict=True)):
        main, derived = (
            result.rows(table, model, cut).set_index(["test", "parameter"])
            for table in (result.estimates.fillna({"test": ""}), result.predictive_values)
        )
        if i == 0:
            under = (
                f"the {shorten(model)} model" if model in ("independent", "full") else f"dependence of {shorten(model)}"
            )
            findings.append(Finding(
                f"Among {count(result.patients, 'patient')}, under {under}, the hidden condition has a prevalence of "
                f"{percent(main.loc['', 'prevalence'])}.",
                f"Intervals are 95% credible.{' The other models are compared below.' * several}",
                "How common is the condition that the tests agree on?",
                "priors",
            ))  # fmt: skip
        for j, test in enumerate(result.tests[: 1 if i else None]):
            label = _label(result, j, cut)
            youden = derived.loc[test, "youden"]
            verdict = (
                f"; it points the wrong way, so check its coding and {option('positive')}"
                if youden["upper"] < 0
                else ", and may be no better than chance" * int(youden["lower"] < 0)
            )
            findings.append(Finding(
                f"{label} has sensitivity {percent(main.loc[test, 'se'])} and specificity "
                f"{percent(main.loc[test, 'sp'])}{verdict}.",
                f"Its positive predictive value is {percent(derived.loc[test, 'ppv'])}, and its negative one "
                f"{percent(derived.loc[test, 'npv'])}.",
                f"How accurate is {label}?",
            ))  # fmt: skip
    return findings


def _label(result: Accuracy, test: int, cut: float) -> str:
    if result.marker is None or test:
        return shorten(result.tests[test])
    return (
        result.marker.label(cut)
        if np.isfinite(cut)
        else "Low " * (result.marker.positive == "low") + shorten(result.tests[0])
    )


def _comparison(result: Accuracy) -> list[Finding]:
    models = result.models[result.models["converged"] == "yes"]
    if models["model"].nunique() < 2:
        return []
    means = result.estimates.query("parameter != 'prevalence'").groupby(["cut", "test", "parameter"], dropna=False)[
        "mean"
    ]
    ranges = means.agg(["min", "max"]).reset_index()
    cut, test, parameter, low, high = ranges.loc[(ranges["max"] - ranges["min"]).idxmax()]
    best = models[(models["cut"] == cut) | models["cut"].isna()].sort_values("waic")["model"].iloc[0]
    at = f" at {cut:.6g}" if models["cut"].nunique() > 1 else ""
    return [
        Finding(
            f"Across {models['model'].nunique()} structures of dependence, the estimate that moves most is "
            f"the {'sensitivity' if parameter == 'se' else 'specificity'} of {shorten(test)}{at}: from "
            f"{low:.0%} to {high:.0%}.",
            f"The best fit, by the widely applicable information criterion (WAIC), is that of {shorten(best)}.",
            "Does it matter whether the tests depend on each other?",
            "structures",
        )
    ]


def _side_by_side(result: Accuracy) -> pd.DataFrame:
    """Give the paper's table: a row a model and cut, with the marker's accuracy, or every test's."""
    table = result.models[["model", "cut"]].dropna(axis=1, how="all")
    for test in result.tests[: 1 if result.marker else None]:
        for parameter in ("se", "sp"):
            rows = result.estimates[(result.estimates["test"] == test) & (result.estimates["parameter"] == parameter)]
            cells = [percent(row) if np.isfinite(row["mean"]) else None for _, row in rows.iterrows()]
            table[f"{test}, {parameter.title()}"] = cells
    return table


def _sections(result: Accuracy) -> list[Section]:
    from emtscope.markers.accuracy import figures as plot

    def table(caption: str, frame: pd.DataFrame, name: str) -> Table:
        return Table(caption, frame.dropna(axis=1, how="all"), f"{name}.tsv")

    first, k, rows = result.rows(result.models).iloc[0], len(result.tests), len(result.models)
    which = f"Model: {shorten(first['model'])}" + (f", cut {first['cut']:.6g}." if np.isfinite(first["cut"]) else ".")
    caption = f"Priors and posteriors; Se is sensitivity and Sp specificity. {which}"
    pictures = [Picture("priors", caption, [panel(plot.prior_and_posterior, result)], (4.6, 0.32 * (2 * k + 1)))]
    tables = [
        table(
            "Posterior means and 95% limits.", result.estimates.drop(columns="mcse").fillna({"test": ""}), "accuracy"
        ),
        table("Predictive values, and Youden's index.", result.predictive_values, "predictive_values"),
        table("Loadings on the shared random effect, by class.", result.loadings, "loadings"),
    ]
    if rows > 1:
        tables.insert(0, table("The models side by side.", _side_by_side(result), "accuracy"))
    if 1 < rows <= _MOST_MODELS_DRAWN:
        panels = [panel(plot.accuracy_across_models, result, parameter) for parameter in ("se", "sp", "prevalence")]
        caption = "Posterior means and 95% intervals under each model, named by the tests that are dependent."
        height = 0.2 + rows * min(0.24 if result.marker else 0.1 + 0.08 * k, 14 / rows)
        pictures.append(Picture("structures", caption, panels, (1.9, height), share_y=True))
    caption = f"Observed and predicted counts of the commonest patterns. {which}"
    counts = Picture("patterns", caption, [panel(plot.pattern_counts, result)], (min(1.5 + 0.25 * 2**k, 6), 2.4))
    checks = [
        table("Convergence, identifiability and fit. A lower WAIC is better.", result.models, "accuracy_models"),
        table("The data against the 95% range that the priors allow.", result.conflicts, "prior_conflicts"),
        table(f"Patterns: P is positive and N negative, for {listing(result.tests, 10)}.", result.patterns, "patterns"),
    ]
    text = "The model finds two hidden classes that explain how the tests agree. It cannot tell what those classes are."
    return [Section("Accuracy", [text], pictures, tables), Section("Checks of the model", [], [counts], checks)]
