"""Pathway scores in tables, words and figures."""

import pandas as pd

from emtscope.cohort.molecules import PANEL_MOLECULES
from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import count
from emtscope.genes.published import LIBERZON_2015, PUBLISHED
from emtscope.pathways.scores import TARGETED, PathwayScores
from emtscope.report.inputs import GENES
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel

_METHODS = {
    "gsva": (
        "GSVA",
        Citation("Hänzelmann et al. 2013", "Hänzelmann S, Castelo R, Guinney J. BMC Bioinformatics 2013;14:7."),
    ),
    "ssgsea": ("ssGSEA", Citation("Barbie et al. 2009", "Barbie DA, et al. Nature 2009;462:108.")),
    "singscore": ("singscore", Citation("Foroutan et al. 2018", "Foroutan M, et al. BMC Bioinformatics 2018;19:404.")),
    "ucell": (
        "UCell",
        Citation("Andreatta and Carmona 2021", "Andreatta M, Carmona SJ. Comput Struct Biotechnol J 2021;19:3796."),
    ),
    "aucell": ("AUCell", Citation("Aibar et al. 2017", "Aibar S, et al. Nat Methods 2017;14:1083.")),
    "nnpca": (
        "nnPCA",
        Citation("Sigg and Buhmann 2008", "Sigg CD, Buhmann JM. Proc 25th Int Conf Mach Learn 2008:960."),
    ),
}
_DETAILS = {
    "aucell": ", as its exact mean over all orders of tied genes",
    "nnpca": ", the first non-negative principal component of a set's log values",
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
    table, coverage, noun = scores.table, scores.coverage, scores.inputs[0].facts.observation
    drawn = f"{PANEL_MOLECULES} of the measured" if any(note.code == TARGETED for note in scores.notes) else "1,000"
    name, work = _METHODS.get(scores.method, (f"the number of their genes seen among {drawn} molecules", None))
    how = _KERNELS.get(scores.kernel or "", ", divided by the range of all scores" if scores.normalised else "")
    held = table.notna()
    scored = table.columns[held.any()]
    sets, samples = len(scored), held.any(axis=1).sum()
    among = count(sets, "gene set") if sets == table.shape[1] else f"{sets:,} of {table.shape[1]:,} gene sets"
    meaning = f"Each score depends on its {noun} alone, but can be compared only between {noun}s of one platform."
    if scores.method in ("gsva", "nnpca") or scores.normalised:
        meaning = "The scores are relative to this cohort, and cannot be compared with another's."
    elif scores.method == "seen":
        meaning += " Sequencing depth does not move it."
    finding = Finding(
        f"Scored {among} in {count(samples, noun)} by {name}{how}.",
        f"{coverage_in_words(coverage, scored)} {meaning}",
        "Which gene sets could be scored?",
        "pathway_heatmap",
    )
    tables = {"pathways": table.reset_index(), "pathway_coverage": coverage}

    def sections() -> list[Section]:
        from emtscope.pathways.figures import MOST_SETS_DRAWN, pathway_heatmap

        which = f"the {MOST_SETS_DRAWN} most variable sets" if sets > MOST_SETS_DRAWN else "each set"
        heatmap = Picture(
            "pathway_heatmap",
            f"{name if work else 'The'} scores of {which}, standardised across {noun}s. Both sides are "
            "ordered by Ward's clustering.",
            [panel(pathway_heatmap, scores)],
            (5.5, max(0.8, 0.135 * min(sets, MOST_SETS_DRAWN))),
        )
        shown = [
            Table("Scores", tables["pathways"], "pathways.tsv"),
            Table("Genes found of each set", coverage.drop(columns="missing"), "pathway_coverage.tsv"),
        ]
        return [Section("Pathways", pictures=[heatmap] if samples > 1 else [], tables=shown)]

    told = f"Gene sets were scored by {name}{f' ({work})' if work else ''}{_DETAILS.get(scores.method, how)}."
    method = Cited(told, *filter(None, [work]), *set_citations(coverage["set"]))
    methods = [method] if scores.inputs[0].facts.keep_ids else [GENES, method]
    record = {"pathways": {"method": scores.method, "kernel": scores.kernel, "normalised": scores.normalised}}
    return Report(tables, [finding], sections, methods, record=record)
