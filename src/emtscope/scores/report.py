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
from emtscope.scores.of_cells import CELL_SCORES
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
    """Give the findings of the scores that word their own, the lead's first, and the ranges of the others."""
    findings, ranges, main = list[Finding](), [], scores.main
    for name in dict.fromkeys([*main, *scores.methods]):
        method = scores.methods[name]
        if method.findings is not None and (method.made_for is None or name in main):
            findings += method.findings(scores.table, scores.scored[name], noun)
        elif scores.table[name].count() and (not method.on_request or name in main):
            ranges.append(f"{method.label} {spread(scores.table[name])}.")
    if not ranges:
        return findings
    if main and scores.methods[main[0]].findings is None:
        return [Finding(ranges[0], " ".join(ranges[1:]), f"How do the {noun}s score?", "spectrum"), *findings]
    return [*findings, Finding(" ".join(ranges))]


def _gaps(scores: Scores, noun: str) -> list[Finding]:
    """Say which scores are missing and why; the first that suits the samples is told with the answers."""
    findings, unavailable, question = [], scores.unavailable, "Is any score withheld?"
    if len(together := [name for name in unavailable if scores.methods[name].on_request]) > _MOST_GAPS_NAMED:
        example = f"{scores.methods[together[0]].label}: {unavailable[together[0]]}"
        findings.append(Finding(f"{len(together)} scores from gene lists are not available, such as {example}."))
    # The axes of cells are missing where their position is.
    each = [name for name in scores.methods if name not in ("e_axis", "m_axis", *(together if findings else ()))]
    for name in sorted(each, key=lambda name: not scores.methods[name].of_cancer_cells):
        method, reasons = scores.methods[name], scores.remarks[name][scores.table[name].isna().to_numpy()]
        if name in unavailable:
            told = f"{method.label} is not available: {unavailable[name]}."
        elif len(reasons):
            example = f"{shorten(reasons.index[0])}: {reasons.iloc[0]}"
            told = f"{method.label} is withheld for {count(len(reasons), noun)}, such as {example}."
        else:
            continue
        # The findings on the states already tell of cells without a position.
        suits = method.made_for in (None, scores.sample_type) and not (scores.cells and name in CELL_SCORES)
        findings.append(Finding(told, question=question * suits))
        question *= not suits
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
