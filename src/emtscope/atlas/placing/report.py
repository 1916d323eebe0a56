"""Placed samples in tables, words and figures."""

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR
from emtscope.atlas.fitting.report import atlas_method
from emtscope.atlas.neighbours import FEWEST_NEIGHBOURS
from emtscope.atlas.placing.close_pairs import FEWEST_PAIRS, ClosePairs
from emtscope.atlas.placing.place import PlacedPathways, Placement
from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.pathways.report import coverage_in_words, set_citations
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section

_MOST_LABELS_TOLD = 4
_SUMMED = {
    "projected": "the normal scores of their ranks less the cohorts' mean profiles",
    "paper": "the values rebuilt from all components after the second",
}
_WITHHELD = {
    UNFAMILIAR: "Unfamiliar, as from another platform or perhaps tissue: {}. ASIS is withheld, and the neighbours' "
    "labels hold only if the tissue is the atlas's.",
    FOREIGN: "Foreign, as from another tissue or a very unusual tumour: {}. ASIS and the neighbours' labels are "
    "withheld.",
    NOT_PLACED: "Not placed: {}; placement.tsv says why.",
}


def placement_report(placement: Placement) -> Report:
    """Present the places, and the pathways and close pairs if there are any."""
    pathways, pairs = placement.pathways, placement.close_pairs
    tables = {
        "coordinates": placement.coordinates.reset_index(),
        "placement": placement.status.reset_index(),
        "neighbour_labels": placement.labels,
    }
    findings, methods = [*_verdicts(placement), *_neighbours(placement)], [atlas_method(placement.atlas)]
    if pathways is not None:
        tables |= {"asis": pathways.asis.reset_index(), "neighbourhood": pathways.neighbourhood}
        tables |= {"asis_coverage": pathways.coverage, "asis_gradients": pathways.gradients}
        if placement.status["verdict"].isin([UNFAMILIAR, FOREIGN]).any():
            tables["asis_uncalibrated"] = pathways.uncalibrated.reset_index()
        findings.append(_pathways(pathways))
        scoring = (
            f"Gene sets were scored by ASIS, as the sum over their genes of {_SUMMED[placement.atlas.recipe]}, "
            "and compared with the 95% predictive interval (Student's t) of the atlas's samples within a radius of "
            f"{placement.radius:.3g}."
        )
        methods.append(Cited(scoring, *set_citations(pathways.coverage["set"])))
    if pairs is not None:
        tables |= {"close_pairs": pairs.pairs, "close_pair_pathways": pairs.pathways}
        findings.append(_pairs(pairs))
        methods.append(
            f"Samples of the two groups within {pairs.within:.3g} were paired, closest first and each once, and "
            "compared by paired t tests with Benjamini and Hochberg's correction."
        )
    record = {"atlas": {"recipe": placement.atlas.recipe, "radius": placement.radius}}

    def sections() -> list[Section]:
        from emtscope.atlas.sections import placement_sections

        return placement_sections(placement, tables)

    return Report(tables, findings, sections, methods, record=record)


def _verdicts(placement: Placement) -> list[Finding]:
    status = placement.status
    verdict, placed = status["verdict"], status[status["verdict"] != NOT_PLACED]
    familiar = int((verdict == FAMILIAR).sum())
    found = [
        Finding(
            f"Placed {count(len(placed), 'sample')} in an atlas of {len(placement.atlas.reference.points):,}; "
            f"{count(familiar, 'resembles', 'resemble') if familiar else 'none resembles'} one of its cohorts.",
            f"The median sample has {placed['coverage'].median():.0%} of the panel's genes and "
            f"{placed['neighbours'].median():,.0f} neighbours.",
        )
    ]
    alone = verdict.isin([FAMILIAR, UNFAMILIAR]) & (status["neighbours"] < FEWEST_NEIGHBOURS)
    kinds = {words: verdict == kind for kind, words in _WITHHELD.items()}
    way_out = f"A larger {option('radius')} finds more."
    kinds[f"With under {FEWEST_NEIGHBOURS} neighbours, too few to describe: {{}}. {way_out}"] = alone
    return found + [
        Finding(words.format(count(rows.sum(), "sample")), listing(status.index[rows]))
        for words, rows in kinds.items()
        if rows.any()
    ]


def _neighbours(placement: Placement) -> list[Finding]:
    labels, told = placement.labels, []
    commonest = labels.loc[labels.groupby(["label", "sample"], sort=False)["share"].idxmax()]
    alone = len(placement.status) == 1
    for label, rows in list(commonest.groupby("label", sort=False))[:_MOST_LABELS_TOLD]:
        sizes = [f"{rows['share'].iloc[0]:.0%}"] if alone else [f"{n:,}" for n in rows["value"].value_counts()]
        values = zip(rows["value"].value_counts().index, sizes, strict=True)
        told.append(f"{shorten(label)} {listing(f'{value} ({size})' for value, size in values)}")
    start = "Its neighbours are most often" if alone else "Samples by their neighbours' commonest label"
    return [Finding(f"{start}: {'; '.join(told)}.")] if told else []


def _pathways(pathways: PlacedPathways) -> Finding:
    table = pathways.neighbourhood.dropna(subset="call")
    coverage = coverage_in_words(pathways.coverage, pathways.gradients["set"])
    if pathways.asis.isna().all(axis=None):
        return Finding(
            "No sample has a calibrated ASIS. asis_uncalibrated.tsv compares samples of this platform with each other; "
            "for calibrated scores, fit an atlas that includes a cohort of it.",
            coverage,
        )
    start = f"Scored {count(pathways.asis.notna().any().sum(), 'gene set')} by ASIS"
    if table.empty:
        return Finding(f"{start}; no sample has enough neighbours to compare with.", coverage)
    if table["sample"].nunique() > 1:
        share = (table["call"] != "within").mean()
        return Finding(f"{start}; {share:.1%} of the scores lie outside their neighbours' 95% interval.", coverage)
    table = table.sort_values("z", key=abs, ascending=False)
    sides = [
        f"{call}, {listing(rows['set'])}" for call, rows in table.groupby("call", observed=True) if call != "within"
    ]
    return Finding(
        f"{start}. Outside the neighbours' 95% interval: {'; '.join(sides) or 'none'}.",
        f"One set in twenty falls outside by chance. {coverage}",
    )


def _pairs(pairs: ClosePairs) -> Finding:
    first, second = shorten(pairs.first), shorten(pairs.second)
    start = f"Found {count(len(pairs.pairs), 'close pair')} of {first} and {second} ('{shorten(pairs.by)}')"
    if len(pairs.pairs) < FEWEST_PAIRS:
        return Finding(f"{start}, and {FEWEST_PAIRS} are needed to compare pathways. Try a larger {option('radius')}.")
    differing = pairs.pathways[pairs.pathways["q"] < SIGNIFICANT]
    sides = [
        f"{'higher' if higher else 'lower'} in {second}, {listing(rows['set'], 3)}"
        for higher, rows in differing.groupby(differing["difference"] > 0)
    ]
    return Finding(f"{start}. Pathways that separate them at q < {SIGNIFICANT}: {'; '.join(sides) or 'none'}.")
