"""A study's pathway scores, and their hazard ratios."""

from dataclasses import dataclass, replace

import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.core.citations import Cited
from emtscope.core.notes import Note
from emtscope.core.wording import all_of, count, interval, shorten
from emtscope.outcomes.citations import COX_1972
from emtscope.outcomes.per_column import cox_per_column
from emtscope.pathways.scores import PathwayScores
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel
from emtscope.report.result import Result
from emtscope.stats.multiple import benjamini_hochberg
from emtscope.study.section import StudyInputs, StudySection

_MOST_DRAWN, _MOST_TOLD = 20, 3
_COLUMNS = ["set", "coef", "se", "hr", "lower", "upper", "p", "q", "sd", "n", "events", "ph_p"]


@dataclass(frozen=True)
class StudyPathways(Result, command="study", title="Pathways", presenter=f"{__name__}:_report"):
    """Scores and, with an outcome, each set's hazard ratio per standard deviation, adjusted for the ``covariates``.

    ``cox`` has the columns ``set coef se hr lower upper p q sd n events ph_p``, in order of ``p``.
    """

    scores: PathwayScores
    cox: pd.DataFrame | None
    covariates: tuple[str, ...]


def _run(inputs: StudyInputs, _: dict[str, list[str]]) -> StudyPathways:
    """Relate each set to survival."""
    scores = inputs.set_scores
    notes = list(scores.notes)
    cox = None if inputs.outcome is None else _hazard_ratios(scores.table, inputs.outcome, inputs.covariates, notes)
    return StudyPathways(scores, cox, tuple(shorten(column.name) for column in inputs.covariates), notes=tuple(notes))


def _hazard_ratios(
    scores: pd.DataFrame, outcome: Outcome, covariates: list[pd.Series], notes: list[Note]
) -> pd.DataFrame | None:
    # A set may bear the name of a covariate.
    others = [(c.rename(f"{c.name} (covariate)") if c.name in scores else c)[outcome.used] for c in covariates]
    scores = scores[outcome.used].dropna(axis=1, how="all")
    if (
        own := cox_per_column(outcome, scores, {"pathways": others}, notes, diagnostics=True).dropna(subset="sd")
    ).empty:
        return None
    own = own.assign(set=own["column"], q=benjamini_hochberg(own["p"].to_numpy()))
    return own[_COLUMNS].sort_values("p", ignore_index=True)


def _report(result: StudyPathways) -> Report:
    """Add the hazard ratios to the report of the scores."""
    report, cox = result.scores.report, result.cox
    report = replace(report, findings=[finding._replace(question="") for finding in report.findings])
    if cox is None or (tested := cox.dropna(subset="p")).empty:
        return report
    adjusted = f"adjusted for {all_of(result.covariates)}" if result.covariates else "unadjusted"
    strongest = "; ".join(
        f"{shorten(row.set)} {interval(row.hr, row.lower, row.upper)}, q = {row.q:.2g}"
        for row in tested.head(_MOST_TOLD).itertuples()
    )
    n = int((cox["q"] < SIGNIFICANT).sum())
    finding = Finding(
        f"Of {count(len(tested), 'pathway')}, {n or 'none'} {'is' if n <= 1 else 'are'} associated with outcome "
        f"at q < {SIGNIFICANT} ({adjusted}).",
        f"Hazard ratios per SD with the smallest p: {strongest}.",
        "Do any pathways go with outcome?",
        "pathway_forest",
    )

    def sections() -> list[Section]:
        from emtscope.pathways.figures import pathway_forest

        drawn = tested.head(_MOST_DRAWN).sort_values("hr", ascending=False)
        which = f"the {len(drawn)} pathways with the smallest p" if len(drawn) < len(cox) else "each pathway"
        caption = f"Hazard ratios of {which}, each in its own model, {adjusted}. q is over all {len(tested):,}."
        picture = Picture("pathway_forest", caption, [panel(pathway_forest, drawn)], (2.4, max(0.8, 0.22 * len(drawn))))
        table = Table("Hazard ratios per SD", cox, "pathway_cox.tsv")
        return [replace(s, pictures=[picture, *s.pictures], tables=[table, *s.tables]) for s in report.sections()]

    method = Cited(
        f"Each pathway's standardised score entered its own Cox model ({COX_1972}), {adjusted}, and q-values are "
        "Benjamini and Hochberg's.",
        COX_1972,
    )
    return replace(
        report,
        tables={**report.tables, "pathway_cox": cox},
        findings=[*report.findings, finding],
        sections=sections,
        methods=[*report.methods, method],
    )


SECTION = StudySection("pathways", ["sets"], _run, "No pathways were scored")
