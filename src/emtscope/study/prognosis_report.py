"""The link of EMT to survival, in words, tables and figures."""

import pandas as pd

from emtscope.core.wording import estimate, interval
from emtscope.outcomes import report
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section, Table
from emtscope.scores.method import ScoreMethod
from emtscope.study.prognosis import Prognosis

_METHOD = (
    "One tumour per patient entered survival analysis, and scores were scaled to unit standard deviation. P-values are "
    "not corrected for the number of scores and models."
)


def prognosis_report(result: Prognosis) -> Report:
    """Say who was analysed, then what the curves and each main score show."""
    curves, methods = Finding(""), list[str]()
    if result.curves is not None:
        curves = report.curve_finding(result.curves)
        methods.append(report.kaplan_meier(result.curves))
    if len(result.cox):
        methods += [report.cox("efron"), _METHOD]
    findings = [
        Finding(" ".join(result.outcome.notes)),
        curves._replace(headline=f"{result.why_these_curves} {curves.headline}".strip()),
        *(_hazard_finding(result, method) for name, method in result.main.items() if len(result.ratios(name))),
    ]
    return Report(
        report.curve_tables(result.curves) | {"cox": result.cox}, findings, lambda: _sections(result), methods
    )


def _hazard_finding(result: Prognosis, method: ScoreMethod) -> Finding:
    ratios, label = result.ratios(method.name), method.label
    clear, first = ratios["p"] < SIGNIFICANT, ratios.iloc[0]
    if pd.isna(first["hr"]):
        return Finding(f"{label} has no hazard ratio: {first['note']}.")
    unit = "per standard deviation" + (" toward epithelial" if method.direction < 0 else "")
    each = (f"{result.adjustments[r.Index]} {estimate(r.hr, r.lower, r.upper, r.p)}" for r in ratios.itertuples())
    details = [f"Hazard ratios {unit}: {'; '.join(each)}."]
    if clear.iloc[0]:
        course = "worse" if first["coef"] * method.direction > 0 else "better"
        steady = clear.all() and (ratios["coef"] * first["coef"] > 0).all()
        holds = "" if len(ratios) == 1 else ", also after adjustment" if steady else ", but not after every adjustment"
        verdict = f"A more mesenchymal {label} goes with {course} outcome{holds}"
    elif clear.any():
        verdict = f"As a continuous score, unadjusted, {label} shows no clear link to outcome"
        details.append("With this many models, a p under 0.05 after adjustment may be chance.")
    else:
        verdict = f"As a continuous score, {label} shows no clear link to outcome"
    if (ratios["ph_p"] < SIGNIFICANT).any():
        details.append("The effect may change over follow-up (proportional-hazards p < 0.05).")
    return Finding(
        f"{verdict}: hazard ratio {interval(first['hr'], first['lower'], first['upper'])} {unit}.", " ".join(details)
    )


def _sections(result: Prognosis) -> list[Section]:
    from emtscope.outcomes.sections import curves_section, forest_picture

    sections = [] if result.curves is None else [curves_section(result.curves, [result.why_these_curves])]
    if result.cox.empty:
        return sections
    own = result.cox[result.cox["variable"] == result.cox["score"]]
    drawn = result.hazard_ratios
    caption = "Hazard ratios of the continuous scores." + "".join(
        f" High {method.label} is epithelial, so its ratios point the other way."
        for method in result.main.values()
        if method.direction < 0
    )
    columns = ["term", "reference", "model", "n", "events", "hr", "lower", "upper", "p", "concordance", "ph_p"]
    table = Table(
        "Each model's EMT terms; ph_p tests proportional hazards. The file has the covariates too.",
        own[columns].fillna({"reference": ""}),
        "cox.tsv",
    )
    pictures = [] if drawn is None else [forest_picture(drawn, caption, "Hazard ratio per standard deviation", "term")]
    return [*sections, Section("Survival by score", (), pictures, [table])]
