"""A study's report."""

from collections.abc import Sequence

import pandas as pd

from emtscope import plot
from emtscope.emt.scores import LABELS
from emtscope.report import methods
from emtscope.report.findings import Finding
from emtscope.report.page import Page, Picture, Section, Table
from emtscope.report.reading import input_checks
from emtscope.report.sections import curves_section, forest_picture, groups_section, panel, scores_section
from emtscope.study.findings import adjustment_names
from emtscope.study.prognosis import Prognosis
from emtscope.study.run import STROMAL_SCORE, Study

_STROMA_METHOD = "The stromal score is the mean log2 expression of eight fibroblast genes chosen by emtscope."
_SURVIVAL_METHOD = (
    "One tumour per patient entered survival analysis, and scores were scaled to unit standard deviation. P-values are "
    "not corrected for the number of scores and models."
)


def study_page(study: Study, findings: Sequence[Finding]) -> Page:
    """Give a section to each part of the study that ran."""
    scores = study.described_scores
    sections = [scores_section(scores, study.main_scores)]
    used = [methods.GENES, methods.scoring(scores)]
    notes = [*study.cohort.facts.notes, *study.notes]
    if study.stroma is not None and study.stroma["spearman"].notna().any():
        pictures = []
        if study.stroma["against"].iloc[0] == STROMAL_SCORE:
            panels = [panel(plot.agreement, scores, "stroma", name) for name in study.main_scores]
            pictures.append(Picture("stroma", "Each score against the stromal score.", panels, (2.2, 2.2)))
            used.append(_STROMA_METHOD)
        text = ["Bulk expression mixes cancer cells with fibroblasts, which are mesenchymal by nature."]
        sections.append(Section("Stroma", text, pictures, [Table("Rank correlations.", study.stroma, "stroma.tsv")]))
    if study.groups is not None:
        if shown := [name for name in study.main_scores if name in study.groups.values]:
            sections.append(groups_section(study.groups, shown, study.groups.notes))
        if len(study.groups.tests):
            used.append(methods.GROUPS)
    if (prognosis := study.prognosis) is not None:
        notes += prognosis.notes
        if prognosis.curves is not None:
            sections.append(curves_section(prognosis.curves, [prognosis.why_these_curves]))
            used.append(methods.kaplan_meier(prognosis.curves))
        if len(prognosis.cox):
            sections.append(_hazards_section(study, prognosis))
            used += [methods.cox("efron"), _SURVIVAL_METHOD]
    return Page("EMT study", findings, notes, sections, used, input_checks(study.cohort))


def _hazards_section(study: Study, prognosis: Prognosis) -> Section:
    own = prognosis.cox[prognosis.cox["variable"] == prognosis.cox["score"]]
    drawn = pd.concat([own.iloc[:0], *(own[own["score"] == name] for name in study.main_scores)])
    names = adjustment_names(study)
    drawn = drawn.assign(label=[f"{LABELS[row.score]}, {names[row.model]}" for row in drawn.itertuples()])
    caption = "Hazard ratios of the continuous scores. High 76GS is epithelial, so its ratios point the other way."
    columns = ["term", "reference", "model", "n", "events", "hr", "lower", "upper", "p", "concordance", "ph_p"]
    return Section(
        "Survival by score",
        pictures=[forest_picture(drawn, caption, "Hazard ratio per standard deviation")] if len(drawn) else [],
        tables=[
            Table(
                "Each model's EMT terms; ph_p tests proportional hazards. The file has the covariates too.",
                own[columns].fillna({"reference": ""}),
                "cox.tsv",
            )
        ],
    )
