"""Pathway scores in tables, words and figures."""

from typing import TYPE_CHECKING

import pandas as pd

from emtscope.core.wording import count
from emtscope.pathways.scores import PathwayScores
from emtscope.report.inputs import GENES
from emtscope.report.parts import Finding, Report

if TYPE_CHECKING:
    from emtscope.report.parts import Section

NAMES = {"gsva": "GSVA", "ssgsea": "ssGSEA", "singscore": "singscore"}
_SOURCES = {
    "gsva": ("Hänzelmann et al. 2013", "Hänzelmann S, Castelo R, Guinney J. BMC Bioinformatics 2013;14:7."),
    "ssgsea": ("Barbie et al. 2009", "Barbie DA, et al. Nature 2009;462:108."),
    "singscore": ("Foroutan et al. 2018", "Foroutan M, et al. BMC Bioinformatics 2018;19:404."),
}
_KERNELS = {"gaussian": " with the Gaussian kernel", "poisson": " with the Poisson kernel on counts"}


def set_references(names: pd.Series) -> list[str]:
    """Cite the collections that emtscope can name."""
    works = {
        "Liberzon A, et al. Cell Syst 2015;1:417.": names.str.startswith("HALLMARK_"),
        "Sinn BV, et al. npj Breast Cancer 2019. doi:10.1038/s41523-019-0111-0.": names == "SET_ERPR",
    }
    return [work for work, used in works.items() if used.any()]


def coverage_in_words(coverage: pd.DataFrame) -> str:
    """Say how much of the scored sets the data hold."""
    held = coverage["coverage"][coverage["note"] == ""]
    if held.min() == 1:
        return "The data hold all the genes."
    if len(held) == 1:
        return f"The data hold {held.iloc[0]:.0%} of its genes."
    return f"The data hold a median {held.median():.0%} of a set's genes, and at least {held.min():.0%}."


def pathways_part(scores: PathwayScores) -> Report:
    """Present the scores and the sets' coverage."""
    table, coverage, name = scores.table, scores.coverage, NAMES[scores.method]
    how = _KERNELS.get(scores.kernel or "", ", divided by the range of all scores" if scores.normalised else "")
    relative = scores.method == "gsva" or scores.normalised
    sets, samples = table.notna().any().sum(), table.notna().any(axis=1).sum()
    among = count(sets, "gene set") if sets == table.shape[1] else f"{sets:,} of {table.shape[1]:,} gene sets"
    finding = Finding(
        f"Scored {among} in {count(samples, 'sample')} by {name}{how}. {coverage_in_words(coverage)}",
        "The scores are relative to this cohort, and cannot be compared with another's."
        if relative
        else "Each score depends on its sample alone, but can be compared only between samples of one platform.",
    )
    tables = {"pathways": table.reset_index(), "pathway_coverage": coverage}

    def sections() -> list["Section"]:
        from emtscope.pathways.figures import MOST_SETS_DRAWN, pathway_heatmap
        from emtscope.report.parts import Picture, Section, Table

        which = f"the {MOST_SETS_DRAWN} most variable sets" if sets > MOST_SETS_DRAWN else "each set"
        heatmap = Picture(
            "pathway_heatmap",
            f"{name} scores of {which}, standardised across samples. Both sides are ordered by Ward's clustering.",
            [lambda ax: pathway_heatmap(scores, ax=ax)],
            (5.5, max(0.8, 0.135 * min(sets, MOST_SETS_DRAWN))),
        )
        shown = [
            Table("Scores", tables["pathways"], "pathways.tsv"),
            Table("Genes found of each set", coverage.drop(columns="missing"), "pathway_coverage.tsv"),
        ]
        return [Section("Pathways", pictures=[heatmap] if samples > 1 else [], tables=shown)]

    cited, work = _SOURCES[scores.method]
    return Report(
        tables,
        [finding],
        sections,
        [*([] if scores.facts.keep_ids else [GENES]), f"Gene sets were scored by {name} ({cited}){how}."],
        [work, *set_references(coverage["set"])],
        scores.notes,
        {"pathways": {"method": scores.method, "kernel": scores.kernel, "normalised": scores.normalised}},
    )
