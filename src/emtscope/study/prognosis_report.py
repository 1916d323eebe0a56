"""The link of EMT and stroma to survival, in words, tables and figures."""

import numpy as np
import pandas as pd

from emtscope.core.wording import all_of, capital, count, estimate, interval, shorten
from emtscope.outcomes import report
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section, Table
from emtscope.scores.method import ScoreMethod
from emtscope.study.prognosis import COVARIATES, FEWEST_EVENTS, Prognosis

_METHOD = (
    "One tumour per patient entered survival analysis. Scores were scaled to unit standard deviation and signed so "
    "that high is mesenchymal. P-values are not corrected for the number of scores and models."
)
_BOTH_FIGURE = "lead_and_stroma"
# Standard errors from zero at which a test at 5% has 80% power.
_DETECTABLE = 2.8
_DRIFT = "The effect may change over follow-up (proportional-hazards p < 0.05)."


def prognosis_report(result: Prognosis) -> Report:
    """Answer for the lead score, then say who was analysed and what the curves and each main score show."""
    methods, own = list[str](), result.own_rows
    findings = [_answer(result), Finding(" ".join(result.outcome.notes))]
    if result.curves is not None:
        findings.append(_curves_finding(result))
        methods += [report.kaplan_meier(result.curves)]
    if len(result.cox):
        methods += [report.cox("efron"), _METHOD]
    # Of a lead that varies too little, the answer has said all that can be said.
    told = list(result.main.values())[not _measurable(result) :] * int(result.outcome.event.sum() >= FEWEST_EVENTS)
    findings += [_hazard_finding(result, method) for method in told if method.signed_name in own]
    return Report(
        report.curve_tables(result.curves) | {"cox": result.cox}, findings, lambda: _sections(result), methods
    )


def _answer(result: Prognosis) -> Finding:
    """Say whether the lead score or stroma goes with outcome, in the fullest model that could be fitted."""
    lead, stroma, own = result.lead, result.stroma, result.own_rows
    question = f"Does {lead.spoken} predict outcome?"
    if lead.signed_name not in own or (ratios := own[lead.signed_name].dropna(subset="hr")).empty:
        return Finding(f"That cannot be judged: no Cox model of {lead.spoken} could be fitted.", "", question)
    if (enough := ratios.index[ratios["events"] >= FEWEST_EVENTS]).empty:
        few = f"{count(ratios['events'].max(), 'event')} in {count(ratios['n'].max(), 'patient')}"
        return Finding(f"That cannot be judged from {few}: a Cox model needs {FEWEST_EVENTS} at least.", "", question)
    fullest = max(enough[::-1], key=lambda model: len(result.adjustments[model].columns))
    row, words = ratios.loc[fullest], list(result.adjustments[fullest].without(lead.signed_name).words)
    signed = lead.spoken + lead.toward
    rows, alone = {signed: row}, {signed: ratios.iloc[0]} if words else {}
    said, shown = _verdict(result, row, ratios.iloc[0]), bool(row["p"] < SIGNIFICANT) and _measurable(result)
    if stroma is not None and (beside := _stroma_beside(result, fullest)) is not None:
        question = f"Is it {lead.subject} or the stroma that predicts outcome?"
        name = "stroma (lower purity)" if stroma.is_purity else "stroma"
        rows[name], alone[name] = beside, own[stroma.signed.name].iloc[0]
        words = [word for word in words if word not in ("stroma", stroma.name)] + ["each other"]
        if beside["p"] < SIGNIFICANT:
            link = f"more stroma goes with {_course(beside)} outcome"
            said = f"both: {said}, and {link}" if shown else f"the stroma: {link}, while {said}"
        elif shown:
            said = f"{f'{lead.subject}: ' * lead.of_cancer_cells}{said}, while stroma shows no clear link"
        elif linked := [name for name, one in list(alone.items())[not _measurable(result) :] if one["p"] < SIGNIFICANT]:
            said = f"that cannot be told: there is a link for {all_of(linked)} alone, but for neither in one model"
        elif _measurable(result):
            said = "neither shows a clear link"
        else:
            start = "that cannot be told" if row["p"] < SIGNIFICANT else "neither is shown to"
            said = f"{start}: {said}, and stroma shows no clear link"
    details = [
        f"The Cox model of '{shorten(result.outcome.time_name, 40)}' has {count(row['n'], 'patient')}. "
        "A ratio above 1 is a higher risk, and the limits are 95% intervals.",
        f"Without adjustment it is {_each(alone)}." * bool(alone),
        f"These events could show a ratio of about {np.exp(_DETECTABLE * row['se']):.1f} or more (80% power)."
        * (not shown and _measurable(result)),
        _DRIFT * any(one["ph_p"] < SIGNIFICANT for one in rows.values()),
    ]
    adjusted = f", adjusted for {all_of(words)}" if words else ""
    return Finding(
        f"{capital(said)}; the hazard ratio per SD is {_each(rows)}{adjusted} ({count(row['events'], 'event')}).",
        " ".join(filter(None, details)),
        question,
        _BOTH_FIGURE if len(rows) > 1 and not (shown and result.curves) else "survival_curves",
    )


def _measurable(result: Prognosis) -> bool:
    return result.spread is None or bool(result.spread.measurable)


def _course(row: pd.Series) -> str:
    return "worse" if row["coef"] > 0 else "better"


def _each(rows: dict[str, pd.Series]) -> str:
    return all_of([f"{interval(row['hr'], row['lower'], row['upper'])} for {name}" for name, row in rows.items()])


def _verdict(result: Prognosis, row: pd.Series, alone: pd.Series) -> str:
    if not _measurable(result) and row["p"] < SIGNIFICANT:
        doubt = "the cancer cells are too alike for that to be read as an effect of EMT"
        return f"the score goes with {_course(row)} outcome, but {doubt}"
    if not _measurable(result):
        return "the cancer cells are too alike for their hazard ratio to be read as an effect of EMT"
    if not row["p"] < SIGNIFICANT:
        return f"{result.lead.spoken} shows no clear link"
    steady = alone["p"] < SIGNIFICANT and alone["coef"] * row["coef"] > 0
    return (
        f"{result.lead.when_high} goes with {_course(row)} outcome{'' if steady else ', though only after adjustment'}"
    )


def _stroma_beside(result: Prognosis, model: str) -> pd.Series | None:
    """Give stroma's own row of that model of the lead score, if it is in it."""
    assert result.stroma is not None
    lead, columns = result.lead.signed_name, result.adjustments[model].columns
    twin = f"{COVARIATES} + {lead}" if model.startswith(COVARIATES) else lead
    rows = result.own_rows.get(result.stroma.signed.name, pd.DataFrame({"hr": []})).dropna(subset="hr")
    has_stroma = any(column.name == result.stroma.values.name for column in columns)
    return rows.loc[twin] if has_stroma and twin in rows.index else None


def _curves_finding(result: Prognosis) -> Finding:
    assert result.curves is not None
    found = report.curve_finding(result.curves)
    if _measurable(result):
        return found._replace(detail=f"{result.why_these_curves} {found.detail}".strip())
    return Finding(_about_curves(result), found.detail)


def _about_curves(result: Prognosis) -> str:
    doubt = " They lie closer than the score's uncertainty, so they are not distinct groups of tumours."
    return result.why_these_curves + doubt * (not _measurable(result))


def _hazard_finding(result: Prognosis, method: ScoreMethod) -> Finding:
    ratios, label = result.ratios(method.signed_name), method.spoken
    clear, first = ratios["p"] < SIGNIFICANT, ratios.iloc[0]
    if pd.isna(first["hr"]):
        return Finding(f"{method.label} has no hazard ratio: {first['note']}.")
    models = (result.adjustments[model].without(method.signed_name) for model in ratios.index)
    each = (
        f"{model} {estimate(r.hr, r.lower, r.upper, r.p)}" for model, r in zip(models, ratios.itertuples(), strict=True)
    )
    details = [f"Hazard ratios: {'; '.join(each)}."]
    if clear.iloc[0]:
        steady = clear.all() and (ratios["coef"] * first["coef"] > 0).all()
        holds = "" if len(ratios) == 1 else ", also after adjustment" if steady else ", but not after every adjustment"
        verdict = f"{capital(method.when_high)} goes with {_course(first)} outcome{holds}"
    elif clear.any():
        verdict = f"Unadjusted, {label} shows no clear link to outcome"
        details.append("With this many models, a p under 0.05 after adjustment may be chance.")
    else:
        verdict = f"{method.label} shows no clear link to outcome"
    if (ratios["ph_p"] < SIGNIFICANT).any():
        details.append(_DRIFT)
    ratio = interval(first["hr"], first["lower"], first["upper"])
    return Finding(f"{verdict}: hazard ratio {ratio} per standard deviation{method.toward}.", " ".join(details))


def _sections(result: Prognosis) -> list[Section]:
    from emtscope.outcomes.sections import curves_section, forest_picture

    sections = [] if result.curves is None else [curves_section(result.curves, [_about_curves(result)])]
    if result.cox.empty:
        return sections
    lead, stroma, pictures, unit = result.lead, result.stroma, [], "Hazard ratio per standard deviation"
    both = {} if stroma is None else {lead.signed_name: lead.signed_label, stroma.signed.name: "Stroma"}
    if stroma is not None and (drawn := result.labelled(both)) is not None:
        caption = f"Hazard ratios of {lead.spoken}, toward mesenchymal, and of stroma"
        caption += ", as lower purity." if stroma.is_purity else "."
        pictures.append(forest_picture(drawn, caption, unit, "term", name=_BOTH_FIGURE))
    if (drawn := result.hazard_ratios) is not None:
        ends = drawn[~drawn["score"].duplicated() | ~drawn["score"].duplicated(keep="last")]
        caption = "Hazard ratios of each score, toward mesenchymal. The table has every model."
        pictures.append(forest_picture(ends, caption, unit, "term"))
    own = result.cox[result.cox["variable"] == result.cox["score"]]
    columns = ["term", "reference", "model", "n", "events", "hr", "lower", "upper", "p", "concordance", "ph_p"]
    table = Table(
        "Each model's own terms; ph_p tests proportional hazards. The file has the covariates too.",
        own[columns].fillna({"reference": ""}),
        "cox.tsv",
    )
    return [*sections, Section("Survival by score", (), pictures, [table])]
