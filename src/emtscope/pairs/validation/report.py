"""The words and figures of gene-pair signatures applied to a cohort."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, estimate, interval, shorten
from emtscope.outcomes.citations import BLANCHE_2013, COX_1972, UNO_2007
from emtscope.outcomes.report import curve_finding, curve_tables, kaplan_meier
from emtscope.pairs.citations import WANG_2020
from emtscope.pairs.predict import Risk
from emtscope.pairs.rule import UNCALIBRATED, calibrate_command, predict_option
from emtscope.pairs.validation.risk_outcome import RESAMPLES, Judgement
from emtscope.pairs.validation.signatures import Signatures
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_RULES = {
    "saved": "",
    "given": ", as given",
    "calibrated": ", as calibrated for this platform",
    "share": ", which keeps the training share of high risk with the pairs found",
    "refitted": ", refitted on the training patients for the pairs found",
    "half": ", which is half of them, as its table gives none ({option} sets another)",
}


def risk_report(risk: Risk) -> Report:
    """Present one signature's calls."""
    return signatures_report(Signatures({"signature": risk}))


def signatures_report(result: Signatures) -> Report:
    """Describe each signature's calls, then how they go with outcome."""
    tables, findings, records = dict[str, pd.DataFrame](), [], {}
    for number, (name, risk) in enumerate(result.risks.items(), 1):
        ending = f"_{number}" if number > 1 else ""
        tables |= {f"risk{ending}": risk.table.reset_index(), f"pairs_found{ending}": risk.pairs}
        own_findings = [Finding(_lead(result, name) + told) for told in _calls(risk)]
        findings += _asking(result, own_findings, "Who is at high risk?", "votes") if number == 1 else own_findings
        records[name] = {
            "pairs": len(risk.pairs),
            "found": int(risk.pairs["found"].sum()),
            "threshold": None if np.isnan(risk.threshold) else risk.threshold,
            "rule": risk.rule,
        }
    votes = f"A gene pair votes for high risk where its first gene exceeds its second within the sample ({WANG_2020})."
    methods: list[str] = [Cited(votes, WANG_2020)]
    if (judgement := result.judgement) is not None:
        own = {"cox": judgement.cox, "performance": judgement.performance, "differences": judgement.differences}
        tables |= {result.prefix + name: table for name, table in (curve_tables(judgement.curves) | own).items()}
        tested, *compared = _outcome(judgement, result)
        figure = "concordance" if judgement.curves is None else "survival_curves"
        findings += _asking(result, [tested], "Does the signature predict outcome?", figure)
        findings += _asking(result, compared, "How does it compare?", "forest")
        methods += _methods(judgement)
    record = {"seed": result.seed, "signatures": records}
    return Report(tables, findings, lambda: _sections(result), methods, record=record)


def _asking(result: Signatures, findings: list[Finding], question: str, figure: str) -> list[Finding]:
    """Let the first finding open the report, unless that is a study's, which has its own questions."""
    asking = [first._replace(question=question, figure=figure) for first in findings[:1]]
    return findings if result.prefix else [*asking, *findings[1:]]


def _lead(result: Signatures, name: str) -> str:
    return f"{shorten(name, 30)}: " if len(result.risks) > 1 else ""


def _calls(risk: Risk) -> list[str]:
    described, threshold = risk.described, predict_option("threshold")
    table, held = risk.table[described], risk.pairs["found"]
    called, high = table["risk"].count(), int((table["risk"] == "high").sum())
    pairs = count(len(held), "pair") if held.all() else f"{held.sum():,} of its {count(len(held), 'pair')}"
    if risk.rule == "none":
        return [f"The signature's weighted votes come from {pairs}. Calls need {threshold}."]
    if risk.rule == UNCALIBRATED and table["votes"].count():
        span = f"The votes run from {table['votes'].min():g} to {table['votes'].max():g}"
        span = f"{shorten(table.index[0])} has {table['votes'].iloc[0]:g} votes" if len(table) == 1 else span
        return [f"There are no calls on this platform until you run {calibrate_command()}. {span}, from {pairs}."]
    found = []
    if called:
        training = "" if np.isnan(risk.training_high_risk) else f", against {risk.training_high_risk:.0%} in training"
        told = f"High risk is called in {high:,} of {count(called, 'sample')} ({high / called:.0%}{training})."
        if len(table) == 1:
            only = table.iloc[0]
            told = f"{shorten(only.name)} is called {only.risk}-risk, with {only.votes:g} votes."
        whence = _RULES[risk.rule].format(option=threshold)
        told += f" The signature uses {pairs}, with threshold {risk.threshold:g}{whence}."
        normal = f" Normal tissue ({(~described).sum():,}) is called in risk.tsv, but not counted here."
        found.append(told + normal * (not described.all()))
    if len(withheld := table["note"][table["risk"].isna()]):
        such = f"such as {shorten(withheld.index[0])}: {withheld.iloc[0]}"
        found.append(f"The call is withheld for {count(len(withheld), 'sample')}, {such}.")
    return found


def _outcome(judgement: Judgement, result: Signatures) -> list[Finding]:
    risks, name = result.risks, next(iter(result.risks))
    first, cox = judgement.performance.iloc[0], judgement.cox
    ratios = [
        f"{'alone' if row.model == 'alone' else 'adjusted for ' + all_of(judgement.covariates)} "
        + estimate(row.hr, row.lower, row.upper, row.p)
        for row in cox[(cox["marker"] == first.marker) & (cox["term"] == first.marker)].itertuples()
    ]
    unit = "per standard deviation" if judgement.curves is None else "of high against low risk"
    verdict = "predicts outcome here" if first.lower > 0.5 else "is not shown to predict outcome here"
    verdict = verdict if result.independent else "cannot be validated on patients that a signature was made from"
    headline = (
        f"{_lead(result, name)}The {'vote count' if judgement.curves is None else 'call'} {verdict}: "
        f"C is {interval(first.c, first.lower, first.upper)} in "
        f"{count(first.n, 'patient')} with {count(first.events, 'event')}."
    )
    headline += f" Hazard ratio {unit}: {'; '.join(ratios)}." if ratios else ""
    detail = "" if judgement.curves is None else " ".join(curve_finding(judgement.curves))
    if np.isfinite(first.auc):
        detail += f" AUC at {judgement.when}: {interval(first.auc, first.auc_lower, first.auc_upper)}."
    found = [Finding(headline, detail.strip())]
    rivals = judgement.differences[judgement.differences["first"] == f"{name} votes"]
    if len(rivals := rivals[~rivals["second"].isin([f"{other} call" for other in risks])]):
        found.append(_against_rivals(result, rivals, judgement.performance.set_index("marker")["c"]))
    return found


def _against_rivals(result: Signatures, rivals: pd.DataFrame, c: pd.Series) -> Finding:
    names = rivals["second"].map(lambda name: result.spoken.get(name, shorten(name, 30)))
    scored = names + rivals["second"].map(lambda name: f" (C {c[name]:.2f})")
    above, below = rivals["lower"] > 0, rivals["upper"] < 0
    verdicts = {"better than": above, "worse than": below, "not clearly better or worse than": ~above & ~below}
    told = ", and ".join(f"{words} {all_of(list(scored[rows]))}" for words, rows in verdicts.items() if rows.any())
    whose = f"The votes of {shorten(next(iter(result.risks)), 30)}" if len(result.risks) > 1 else "The votes"
    flattered = "" if result.independent else " These patients favour a signature that was made from them."
    gaps = (
        f"{row.difference:+.3f} ({row.lower:+.3f} to {row.upper:+.3f}) against {name}"
        for name, row in zip(names, rivals.itertuples(), strict=True)
    )
    return Finding(
        f"{whose} (C {c[rivals['first'].iloc[0]]:.2f}) predict outcome {told}.{flattered}",
        f"Differences in C, with 95% limits: {'; '.join(gaps)}.",
    )


def _methods(judgement: Judgement) -> list[str]:
    tests = Cited(
        f"Hazard ratios come from Cox regression ({COX_1972}) with Efron's method for ties. Harrell's C has "
        f"infinitesimal-jackknife intervals, and its differences percentile intervals from {RESAMPLES:,} paired "
        "bootstrap resamples. The AUC compares patients who had the event "
        f"by {judgement.when}, weighted for censoring ({UNO_2007}), with those known to be free of it then; "
        f"its intervals follow {BLANCHE_2013}.",
        COX_1972,
        UNO_2007,
        BLANCHE_2013,
    )
    return [tests] if judgement.curves is None else [kaplan_meier(judgement.curves), tests]


def _sections(result: Signatures) -> list[Section]:
    """Show the first signature's votes, then the outcome."""
    from emtscope.outcomes.figures.survival import survival_curves
    from emtscope.outcomes.sections import forest_picture
    from emtscope.pairs.figures import concordances, votes

    name, risk = next(iter(result.risks.items()))
    prefix, pictures = result.prefix, []
    if risk.table["votes"][risk.described].count():
        line = "" if np.isnan(risk.threshold) else " The dashed line is the threshold."
        caption = f"The {shorten(name, 30)} votes of each sample.{line}"
        pictures.append(Picture("votes", caption, [panel(votes, risk)], (4.6, 2.4)))
    tables = [Table("Votes and calls.", risk.table.reset_index(), "risk.tsv")]
    if (judgement := result.judgement) is not None:
        if judgement.curves is not None:
            caption = "Kaplan-Meier curves by call. Ticks mark censoring, and bands are 95% intervals."
            pictures.append(Picture(f"{prefix}survival_curves", caption, [panel(survival_curves, judgement.curves)]))
        size = (2.8, 0.1 + 0.24 * len(judgement.performance))
        caption = "Each marker on the same patients, higher counting as riskier. A call's ties pull its C towards 0.5."
        pictures.append(Picture(f"{prefix}concordance", caption, [panel(concordances, judgement.performance)], size))
        if len(own := judgement.cox[judgement.cox["term"] == judgement.cox["marker"]]):
            labelled = own.assign(label=own["marker"].map(lambda marker: shorten(marker, 40)) + ", " + own["model"])
            caption = "Hazard ratios: high against low risk for a call, otherwise per standard deviation."
            pictures.append(replace(forest_picture(labelled, caption), name=f"{prefix}forest"))
        tables += [
            Table(f"C and the AUC at {judgement.when}.", judgement.performance, f"{prefix}performance.tsv"),
            Table("Differences in C, with 95% limits.", judgement.differences, f"{prefix}differences.tsv"),
            Table("Cox models.", judgement.cox, f"{prefix}cox.tsv"),
        ]
    return [Section("Gene-pair signature", (), pictures, [table for table in tables if len(table.frame)])]
