"""Pathway scores in tables, words and figures."""

import pandas as pd

from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import count
from emtscope.genes.published import LIBERZON_2015, PUBLISHED
from emtscope.pathways.scores import PathwayScores
from emtscope.report.inputs import GENES
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_METHODS = {
    "gsva": (
        "GSVA",
        Citation("Hänzelmann et al. 2013", "Hänzelmann S, Castelo R, Guinney J. BMC Bioinformatics 2013;14:7."),
    ),
    "ssgsea": ("ssGSEA", Citation("Barbie et al. 2009", "Barbie DA, et al. Nature 2009;462:108.")),
    "singscore": ("singscore", Citation("Foroutan et al. 2018", "Foroutan M, et al. BMC Bioinformatics 2018;19:404.")),
}
_SINN_2019 = Citation("Sinn et al. 2019", "Sinn BV, et al. npj Breast Cancer 2019. doi:10.1038/s41523-019-0111-0.")
_KERNELS = {"gaussian": " with the Gaussian kernel", "poisson": " with the Poisson kernel on counts"}


def set_citations(names: pd.Series) -> list[Citation]:
    """Cite the collections that emtscope can name."""
    works = {LIBERZON_2015: names.str.startswith("HALLMARK_"), _SINN_2019: names == "SET_ERPR"}
    published = [entry.citation for entry in PUBLISHED if names.isin(entry.sets).any()]
    return list(dict.fromkeys([*(work for work, used in works.items() if used.any()), *published]))


def coverage_in_words(coverage: pd.DataFrame, scored: pd.Series | pd.Index) -> str:
    """Say how much of the scored sets the data hold."""
    held = coverage["coverage"][coverage["set"].isin(scored)]
    if held.min() == 1:
        return "The data hold all the genes."
    if len(held) == 1:
        return f"The data hold {held.iloc[0]:.0%} of its genes."
    return f"The data hold a median {held.median():.0%} of a set's genes, and at least {held.min():.0%}."


def pathways_report(scores: PathwayScores) -> Report:
    """Present the scores and the sets' coverage."""
    table, coverage, (name, work) = scores.table, scores.coverage, _METHODS[scores.method]
    how = _KERNELS.get(scores.kernel or "", ", divided by the range of all scores" if scores.normalised else "")
    relative = scores.method == "gsva" or scores.normalised
    scored = table.columns[table.notna().any()]
    sets, samples = len(scored), table.notna().any(axis=1).sum()
    among = count(sets, "gene set") if sets == table.shape[1] else f"{sets:,} of {table.shape[1]:,} gene sets"
    finding = Finding(
        f"Scored {among} in {count(samples, 'sample')} by {name}{how}. {coverage_in_words(coverage, scored)}",
        "The scores are relative to this cohort, and cannot be compared with another's."
        if relative
        else "Each score depends on its sample alone, but can be compared only between samples of one platform.",
    )
    tables = {"pathways": table.reset_index(), "pathway_coverage": coverage}

    def sections() -> list[Section]:
        from emtscope.pathways.figures import MOST_SETS_DRAWN, pathway_heatmap

        which = f"the {MOST_SETS_DRAWN} most variable sets" if sets > MOST_SETS_DRAWN else "each set"
        heatmap = Picture(
            "pathway_heatmap",
            f"{name} scores of {which}, standardised across samples. Both sides are ordered by Ward's clustering.",
            [panel(pathway_heatmap, scores)],
            (5.5, max(0.8, 0.135 * min(sets, MOST_SETS_DRAWN))),
        )
        shown = [
            Table("Scores", tables["pathways"], "pathways.tsv"),
            Table("Genes found of each set", coverage.drop(columns="missing"), "pathway_coverage.tsv"),
        ]
        return [Section("Pathways", pictures=[heatmap] if samples > 1 else [], tables=shown)]

    method = Cited(f"Gene sets were scored by {name} ({work}){how}.", work, *set_citations(coverage["set"]))
    methods = [method] if scores.inputs[0].facts.keep_ids else [GENES, method]
    record = {"pathways": {"method": scores.method, "kernel": scores.kernel, "normalised": scores.normalised}}
    return Report(tables, [finding], sections, methods, record=record)
