"""A study's pathway scores, and their hazard ratios."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from emtscope.clinical.outcome.read import Outcome
from emtscope.cohort.gene_sets import GeneSets
from emtscope.core.errors import NotComputableError
from emtscope.core.progress import advance
from emtscope.core.wording import all_of, count, interval, shorten
from emtscope.outcomes.regression import cox_model
from emtscope.pathways.report import pathways_part
from emtscope.pathways.scores import PathwayScores, score_pathways
from emtscope.report.parts import SIGNIFICANT, Finding, Report
from emtscope.stats.multiple import benjamini_hochberg
from emtscope.study.setting import Setting

if TYPE_CHECKING:
    from emtscope.report.parts import Section

_FEWEST_FOR_GSVA = 10
_MOST_DRAWN, _MOST_TOLD = 20, 3
_ESTIMATES = ["coef", "se", "hr", "lower", "upper", "p"]


@dataclass(frozen=True)
class StudyPathways:
    """Scores and, with an outcome, each set's hazard ratio per standard deviation, adjusted for the ``covariates``.

    ``cox`` has the columns ``set coef se hr lower upper p q sd n events ph_p``, in order of ``p``.
    """

    scores: PathwayScores
    cox: pd.DataFrame | None
    covariates: tuple[str, ...]
    notes: tuple[str, ...]


def study_pathways(setting: Setting, sets: GeneSets) -> StudyPathways:
    """Score the sets by GSVA, or by singscore in a handful of samples, and relate each to survival."""
    cohort = setting.cohort
    enough = len(cohort.samples) >= _FEWEST_FOR_GSVA or cohort.facts.centred
    scores = score_pathways(cohort, sets, method="gsva" if enough else "singscore")
    notes = list[str]()
    cox = None if setting.outcome is None else _hazard_ratios(scores.table, setting.outcome, setting, notes)
    return StudyPathways(scores, cox, tuple(str(column.name) for column in setting.covariates), tuple(notes))


def _hazard_ratios(scores: pd.DataFrame, outcome: Outcome, setting: Setting, notes: list[str]) -> pd.DataFrame | None:
    covariates, rows = [column[outcome.used] for column in setting.covariates], []
    scores = scores[outcome.used]
    for done, (name, sd) in enumerate(scores.std().items()):
        advance("Relating pathways to survival", done, scores.shape[1])
        if not sd > 0:
            continue
        try:
            # A set may bear the name of a covariate.
            fit = cox_model(outcome, [(scores[name] / sd).rename("the pathway's score"), *covariates])
        except NotComputableError as error:
            notes.append(f"No Cox model of a pathway: {error}.")
            continue
        tested = fit.proportional_hazards.set_index("term")["p"].get(fit.terms["variable"].iloc[0], np.nan)
        rows.append(
            (name, *fit.terms.iloc[0][_ESTIMATES], sd, int(fit.summary["n"]), int(fit.summary["events"]), tested)
        )
        notes += fit.notes
    notes[:] = dict.fromkeys(notes)
    if not rows:
        return None
    table = pd.DataFrame(rows, columns=["set", *_ESTIMATES, "sd", "n", "events", "ph_p"])
    table.insert(1 + len(_ESTIMATES), "q", benjamini_hochberg(table["p"].to_numpy()))
    return table.sort_values("p", ignore_index=True)


def study_pathways_part(result: StudyPathways) -> Report:
    """Present the scores, and the hazard ratios as a forest plot."""
    part, cox = pathways_part(result.scores), result.cox
    part = replace(part, notes=[*part.notes, *result.notes])
    if cox is None or cox["p"].isna().all():
        return part
    adjusted = f"adjusted for {all_of(list(map(shorten, result.covariates)))}" if result.covariates else "unadjusted"
    strongest = "; ".join(
        f"{shorten(row.set)} {interval(row.hr, row.lower, row.upper)}, q = {row.q:.2g}"
        for row in cox.dropna(subset="p").head(_MOST_TOLD).itertuples()
    )
    n = int((cox["q"] < SIGNIFICANT).sum())
    finding = Finding(
        f"Of {count(cox['p'].count(), 'pathway')}, {n or 'none'} {'is' if n <= 1 else 'are'} associated with outcome "
        f"at q < {SIGNIFICANT} ({adjusted}).",
        f"Hazard ratios per SD with the smallest p: {strongest}.",
    )

    def sections() -> list["Section"]:
        from emtscope.pathways.figures import pathway_forest
        from emtscope.report.parts import Picture, Table

        drawn = cox.dropna(subset="p").head(_MOST_DRAWN).sort_values("hr", ascending=False)
        which = f"the {len(drawn)} pathways with the smallest p" if len(drawn) < len(cox) else "each pathway"
        picture = Picture(
            "pathway_forest",
            f"Hazard ratios of {which}, each in its own model, {adjusted}. q is over all {cox['p'].count():,}.",
            [lambda ax: pathway_forest(drawn, ax=ax)],
            (2.4, max(0.8, 0.22 * len(drawn))),
        )
        table = Table("Hazard ratios per SD", cox, "pathway_cox.tsv")
        return [replace(s, pictures=[picture, *s.pictures], tables=[table, *s.tables]) for s in part.sections()]

    method = (
        f"Each pathway's standardised score entered its own Cox model (Cox 1972), {adjusted}, and q-values are "
        "Benjamini and Hochberg's."
    )
    return replace(
        part, tables={**part.tables, "pathway_cox": cox}, findings=[*part.findings, finding], sections=sections,
        methods=[*part.methods, method],
    )  # fmt: skip
