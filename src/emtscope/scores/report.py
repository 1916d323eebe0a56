"""EMT scores in words and tables."""

from dataclasses import replace

from emtscope.cells.report import states_report
from emtscope.cohort.model import RAW_COUNTS
from emtscope.core.citations import Cited
from emtscope.core.wording import count, shorten
from emtscope.report.inputs import GENES
from emtscope.report.parts import Finding, Report, Section
from emtscope.scores.library.report import library_findings, library_sections
from emtscope.scores.method import spread
from emtscope.scores.score import Scores

_MOST_GAPS_NAMED = 3


def scores_report(scores: Scores, noun: str | None = None) -> Report:
    """Present every score; ``noun`` is what to call the samples."""

    def sections() -> list[Section]:
        from emtscope.scores.sections import scores_section

        return [scores_section(scores), *library_sections(scores)]

    tables = {"scores": scores.table.reset_index(), "coverage": scores.coverage}
    record = {"calibration": scores.calibration} | ({"model": scores.model.name} if scores.model else {})
    noun = noun or scores.facts.observation
    findings = [*_values(scores, noun), *library_findings(scores, noun), *_gaps(scores, noun)]
    report = Report(tables, findings, sections, _methods(scores), record=record)
    if scores.cells is None:
        return report
    states = states_report(scores.cells)
    return replace(Report.joined([states, report]), methods=[GENES, *states.methods, *report.methods[1:]])


def _values(scores: Scores, noun: str) -> list[Finding]:
    """Give the findings of the scores that word their own, then the ranges of the others."""
    findings, ranges, main = list[Finding](), [], scores.main
    for name, method in scores.methods.items():
        if method.findings is not None and (method.made_for is None or name in scores.main):
            findings += method.findings(scores.table, scores.scored[name], noun)
        elif scores.table[name].count() and (not method.on_request or name in main):
            ranges.append(f"{method.label} {spread(scores.table[name])}.")
    return [*findings, Finding(" ".join(ranges))] if ranges else findings


def _gaps(scores: Scores, noun: str) -> list[Finding]:
    findings, unavailable = [], scores.unavailable
    lacking = [name for name in unavailable if scores.methods[name].on_request]
    together = lacking if len(lacking) > _MOST_GAPS_NAMED else []
    for name, method in scores.methods.items():
        if name in ("e_axis", "m_axis"):
            # They are missing where the position is.
            continue
        if name in unavailable and name not in together:
            findings.append(Finding(f"{method.label} is not available: {unavailable[name]}."))
        elif name not in unavailable and len(reasons := scores.remarks[name][scores.table[name].isna().to_numpy()]):
            example = f"{shorten(reasons.index[0])}: {reasons.iloc[0]}"
            findings.append(Finding(f"{method.label} is withheld for {count(len(reasons), noun)}, such as {example}."))
    if together:
        example = f"{scores.methods[together[0]].label}: {unavailable[together[0]]}"
        findings.append(Finding(f"{len(together)} scores from gene lists are not available, such as {example}."))
    return findings


def _methods(scores: Scores) -> list[str]:
    used = [scores.methods[name] for name in scores.available]
    sentences: list[str] = [GENES, *scores.conversion]
    if not scores.conversion and scores.facts.units in RAW_COUNTS and any(method.relative for method in used):
        sentences.append("Counts were scaled for depth.")
    for method in used:
        sentences += [Cited(text, *method.citations) for text in method.methods_text(scores.scored[method.name])]
    # Scores of one family may share a sentence.
    return list(dict.fromkeys(sentences))
