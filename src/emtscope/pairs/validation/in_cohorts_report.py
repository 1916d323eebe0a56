"""A signature in several cohorts, as words and figures."""

from collections import defaultdict

import pandas as pd

from emtscope.cohort.compendium.table import POOLED
from emtscope.core.wording import all_of, interval, listing, shorten
from emtscope.outcomes.pooled.words import POOLING, agreement, robustness, support, verdict
from emtscope.pairs.rule import calibrate_command
from emtscope.pairs.validation.in_cohorts import PooledSignatures, by_cohort
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_MOST_TOLD = 5


def in_cohorts_report(result: PooledSignatures) -> Report:
    """Answer for the first signature's votes, which need no threshold; then say where it has calls."""
    parts, findings = defaultdict[str, dict[str, pd.DataFrame]](dict), []
    for cohort, tested in result.cohorts.items():
        for name, table in tested.report.tables.items():
            parts[name][cohort] = table
    tables = {name: by_cohort(own) for name, own in parts.items() if name != "performance"}
    tables |= {"performance": result.performance} if len(result.performance) else {}
    methods = max((one.report.methods for one in result.cohorts.values()), key=len)
    if result.pooled is not None:
        tables |= result.pooled.tables
        one = result.pooled.of(*result.lead)
        beyond = f" beyond {shorten(all_of(result.covariates), 40)}" * (result.lead[1] != "alone")
        answer = Finding(
            verdict(one, "a higher vote count"), support(one), f"Do the votes predict outcome{beyond}?", "forest"
        )
        findings = [answer, _ranking(result), *agreement(one), *robustness(one)]
        methods = [methods[0], methods[-1], POOLING, "C was pooled likewise, on the logit scale."]
    record = {"cohorts": {name: one.report.record for name, one in result.cohorts.items()}}
    return Report(tables, [*findings, _calls(result)], lambda: _sections(result, tables), methods, record=record)


def _own_c(result: PooledSignatures) -> pd.DataFrame:
    return result.performance[result.performance["marker"] == result.lead[0]]


def _ranking(result: PooledSignatures) -> Finding:
    rows = _own_c(result)
    last, each = rows.iloc[-1], rows[rows["cohort"] != POOLED]
    told = f"C is {interval(last.c, last.lower, last.upper)}"
    if last.cohort == POOLED:
        told = f"Pooled, {told}, from {each['c'].min():.2f} to {each['c'].max():.2f} in the cohorts"
    return Finding(f"{told}; chance gives 0.5.", question="How well do they rank the patients?", figure="concordance")


def _calls(result: PooledSignatures) -> Finding:
    shares, uncalled = [], []
    for name, one in result.cohorts.items():
        risk = next(iter(one.risks.values()))
        if 2 * len(calls := risk.table["risk"][risk.described].dropna()) > risk.described.sum():
            shares.append(f"{(calls == 'high').mean():.0%} in {shorten(name, 30)}")
        else:
            uncalled.append(name)
    told = [f"{listing(shares, _MOST_TOLD)}."] * bool(shares)
    told += [f"Calls in {listing(uncalled, _MOST_TOLD)} need {calibrate_command()} first."] * bool(uncalled)
    return Finding(" ".join(told), question="How many are at high risk?")


def _sections(result: PooledSignatures, tables: dict[str, pd.DataFrame]) -> list[Section]:
    from emtscope.outcomes.pooled import figures
    from emtscope.pairs.figures import concordances

    calls = Section("Votes and calls", tables=[Table("Each sample.", tables["risk"], "risk.tsv")])
    if (pooled := result.pooled) is None:
        return [calls]
    marker, model = result.lead
    adjusted = f"adjusted for {all_of(result.covariates)}" if model != "alone" else model
    one, words = pooled.of(marker, model), (f"The {shorten(marker, 40)}, {adjusted}", result.axis_labels[marker])
    rows = _own_c(result).assign(marker=lambda table: table["cohort"].replace(POOLED, "Pooled"))
    size = (2.8, 0.1 + 0.24 * len(rows))
    pictures = [
        figures.by_cohort_picture(one, *words),
        Picture("concordance", "C of the votes in each cohort.", [panel(concordances, rows)], size),
        *([figures.leave_one_out_picture(one, *words)] if len(one.without) > 2 else []),
    ]
    shown = [Table("C and the AUC.", result.performance, "performance.tsv"), *figures.pooled_tables(pooled)]
    return [Section("Outcome", (), pictures, shown), calls]
