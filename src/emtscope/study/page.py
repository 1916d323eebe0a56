"""The sections of a study's report."""

import pandas as pd

from emtscope.outcomes.sections import curves_section, forest_picture, groups_section
from emtscope.report.parts import Picture, Section, Table, panel
from emtscope.scores.figures import agreement
from emtscope.scores.score import LABELS
from emtscope.scores.sections import scores_section
from emtscope.study.findings import adjustment_names
from emtscope.study.prognosis import Prognosis
from emtscope.study.run import STROMAL_SCORE, Study


def study_sections(study: Study) -> list[Section]:
    """Give a section to the scores, the stroma, the groups and survival, as far as they ran."""
    scores = study.described_scores
    sections = [scores_section(scores, study.main_scores)]
    if study.stroma is not None and study.stroma["spearman"].notna().any():
        pictures = []
        if study.stroma["against"].iloc[0] == STROMAL_SCORE:
            panels = [panel(agreement, scores, "stroma", name) for name in study.main_scores]
            pictures.append(Picture("stroma", "Each score against the stromal score.", panels, (2.2, 2.2)))
        text = ["Bulk expression mixes cancer cells with fibroblasts, which are mesenchymal by nature."]
        sections.append(Section("Stroma", text, pictures, [Table("Rank correlations.", study.stroma, "stroma.tsv")]))
    if study.groups is not None and (shown := [name for name in study.main_scores if name in study.groups.values]):
        sections.append(groups_section(study.groups, shown, study.groups.notes))
    if (prognosis := study.prognosis) is not None:
        if prognosis.curves is not None:
            sections.append(curves_section(prognosis.curves, [prognosis.why_these_curves]))
        if len(prognosis.cox):
            sections.append(_hazards_section(study, prognosis))
    return sections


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
