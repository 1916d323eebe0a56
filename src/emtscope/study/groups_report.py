"""The scores across groups, in words, tables and figures."""

from collections.abc import Mapping
from dataclasses import replace

from emtscope.core.wording import all_of, capital, listing, number, p_value, shorten
from emtscope.outcomes.groups import GroupComparison
from emtscope.outcomes.report import group_tests
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section, Table
from emtscope.scores.method import ScoreMethod
from emtscope.study.groups import StudyGroups

_FIGURE = "groups"
_TOGETHER = (
    "The lead score and {} entered one linear discriminant model of the groups, as ranks unless the groups were small, "
    "and each was tested by its partial F statistic."
)


def groups_report(result: StudyGroups) -> Report:
    """Answer for the lead score beside stroma, and then for each main score alone."""
    comparison = result.comparison
    tables = {"groups": comparison.summary, "group_tests": comparison.tests}
    methods = [group_tests(comparison)] if len(comparison.tests) else []
    alone = _each_alone(comparison, result.main, result.uncertainty)
    findings = [alone._replace(question=f"Does EMT differ by {shorten(comparison.by)}?", figure=_FIGURE)]
    if result.together is not None and result.stroma is not None:
        tables["group_model"] = result.together
        methods.append(_TOGETHER.format(result.stroma.word))
        others = dict(list(result.main.items())[1:])
        findings = [_lead_or_stroma(result), *([_each_alone(comparison, others)] if others else [])]
    return Report(tables, findings, lambda: [_section(result)], methods)


def _lead_or_stroma(result: StudyGroups) -> Finding:
    assert result.together is not None and result.stroma is not None
    comparison, lead, stroma = result.comparison, next(iter(result.main.values())), result.stroma
    of_lead, of_stroma = result.together.itertuples()
    states = comparison.tested_medians(lead.name) * lead.direction
    content = comparison.tested_medians(stroma.name) * stroma.direction
    gap = states.max() - states.min()
    in_lead = of_lead.p < SIGNIFICANT and gap >= result.uncertainty and result.of_one_tissue
    in_stroma, alone = of_stroma.p < SIGNIFICANT, comparison.tests.drop_duplicates("score").set_index("score")["p"]
    first = f"{lead.spoken} does not differ clearly ({p_value(of_lead.p)})"
    if not result.of_one_tissue:
        first = f"{lead.spoken} cannot be compared between what look like two tissues"
    elif in_lead:
        most = "highest" if lead.programme else "most mesenchymal"
        first = f"{lead.spoken} differs ({p_value(of_lead.p)}) and is {most} in {shorten(states.idxmax())}"
    elif of_lead.p < SIGNIFICANT:
        first = f"{lead.spoken} shifts ({p_value(of_lead.p)}) by less than its uncertainty"
    differs = f"differs ({p_value(of_stroma.p)}) and is most abundant in {shorten(content.idxmax())}"
    second = f"stroma {differs}" if in_stroma else f"stroma does not differ clearly ({p_value(of_stroma.p)})"
    either = [
        word for name, word in ((lead.name, lead.spoken), (stroma.name, "stroma")) if alone.get(name, 1) < SIGNIFICANT
    ]
    if in_lead:
        only = f"{f'{lead.subject}: ' * lead.of_cancer_cells}{first}, while {second}."
        told = f"Both: {first}; {second}." if in_stroma else capital(only)
    elif in_stroma:
        opening = "The stroma: it" if result.of_one_tissue else "That cannot be told: stroma"
        told = f"{opening} {differs}, while {first}."
    elif either and of_lead.p >= SIGNIFICANT:
        told = f"That cannot be told: the groups differ in {all_of(either)} alone, but in neither in one model."
    else:
        told = f"Neither is shown to: {first}, and {second}."
    detail = (
        "These tests are of one model with both; those in the figure are of each alone. Allowing for the other, "
        f"the groups explain {of_lead.explained:.0%} of the variation "
        f"in {lead.spoken} and {of_stroma.explained:.0%} in {stroma.word}."
    )
    if result.uncertainty:
        detail += (
            f" The groups' medians of {lead.spoken} span {gap:.2f}, and one tumour's uncertainty "
            f"is {result.uncertainty:.2f}."
        )
    return Finding(
        told,
        detail,
        f"Is it {lead.subject} or the stroma that differs by {shorten(comparison.by)}?",
        _FIGURE,
    )


def _each_alone(comparison: GroupComparison, main: Mapping[str, ScoreMethod], uncertainty: float = 0) -> Finding:
    """Say which of the main scores differ across the groups, and which groups are their extremes."""
    tests = comparison.tests[comparison.tests["score"].isin(main)].drop_duplicates("score")
    if tests.empty:
        return _untested(comparison, main)
    details, most_mesenchymal, against_control = [], dict[str, list[str]](), []
    for test in tests.itertuples():
        method = main[test.score]
        detail = f"{method.label}: {test.test} {p_value(test.p)}"
        medians = comparison.tested_medians(test.score) * method.direction
        if test.p < SIGNIFICANT and method.of_cancer_cells and medians.max() - medians.min() < uncertainty:
            detail += ", but the groups lie closer than its uncertainty"
        elif test.p < SIGNIFICANT:
            most_mesenchymal.setdefault(shorten(medians.idxmax()), []).append(method.spoken)
            detail += f", from {shorten(medians.idxmin())} (most epithelial) to {shorten(medians.idxmax())}"
        details.append(detail + ".")
        if len(differing := comparison.against_control(test.score).loc[lambda p: p < SIGNIFICANT]):
            against_control.append(f"{method.spoken} at {listing(differing.index, 10)}")
    by, said = shorten(comparison.by), []
    if most_mesenchymal:
        told = "; ".join(f"{group} by {all_of(labels)}" for group, labels in most_mesenchymal.items())
        said.append(f"The groups of '{by}' differ, and the most mesenchymal is {told}.")
    if against_control:
        told = f"Different from {shorten(comparison.control)} by Dunnett's test: {'; '.join(against_control)}."
        (details if said else said).append(told)
    return Finding(" ".join(said) or f"No score differs clearly across '{by}'.", " ".join(details))


def _untested(comparison: GroupComparison, main: Mapping[str, ScoreMethod]) -> Finding:
    by, summary, lead = shorten(comparison.by), comparison.summary, next(iter(main.values()))
    if summary["group"].nunique() < 2:
        return Finding(f"The scores cannot be compared across '{by}': that needs two groups of two or more.")
    medians = summary[summary["score"] == lead.name].dropna().sort_values("median")
    told = listing((f"{shorten(row.group, 30)} {number(row.median)}" for row in medians.itertuples()), 10)
    return Finding(f"Median {lead.spoken} by '{by}', without a test: {told}.", " ".join(comparison.notes))


def _section(result: StudyGroups) -> Section:
    from emtscope.outcomes.sections import groups_section

    comparison, (lead, *others) = result.comparison, result.main
    if result.together is None or result.stroma is None:
        return groups_section(comparison, [lead, *others], comparison.notes)
    section = groups_section(comparison, [lead, result.stroma.name], comparison.notes)
    together = Table("One model with both; each is tested allowing for the other.", result.together, "group_model.tsv")
    return replace(section, tables=[together, *section.tables])
