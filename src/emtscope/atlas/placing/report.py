"""Placed samples in tables, words and figures."""

import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, FOREIGN, NOT_PLACED, UNFAMILIAR
from emtscope.atlas.fitting.report import atlas_method, vote_method, why_unpredicted
from emtscope.atlas.neighbours import FEWEST_NEIGHBOURS
from emtscope.atlas.percentiles import single_sample_scores
from emtscope.atlas.placing.close_pairs import FEWEST_PAIRS, ClosePairs
from emtscope.atlas.placing.describe import against_chance, described
from emtscope.atlas.placing.place import PlacedPathways, Placement
from emtscope.atlas.voting import VOTERS
from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, listing, number, phrases, shorten
from emtscope.pathways.report import coverage_in_words, set_citations
from emtscope.report.parts import SIGNIFICANT, Finding, Report, Section

_MOST_LABELS_TOLD = 4
_SUMMED = {
    "projected": "the normal scores of their ranks less the cohorts' mean profiles",
    "paper": "the values rebuilt from all components after the second",
}
_OF_ONE = {
    FAMILIAR: "Yes: it fits {cohort}, a cohort of {atlas}.",
    UNFAMILIAR: "In part: it is placed in {atlas} but fits none of its cohorts, as on another platform.",
    FOREIGN: "No: it is unlike the samples of {atlas}, as from another tissue, so it gets no labels or percentiles.",
}
_OF_SEVERAL = {
    FAMILIAR: "familiar",
    UNFAMILIAR: "unfamiliar (as on another platform)",
    FOREIGN: "foreign (another tissue, or not a tumour)",
    NOT_PLACED: "not placed",
}
_WITHHELD = {
    UNFAMILIAR: "An unfamiliar sample gets labels of unknown accuracy, approximate percentiles and no ASIS",
    FOREIGN: "A foreign sample gets only its place",
    NOT_PLACED: "placement.tsv says why a sample is not placed",
}


def placement_report(placement: Placement) -> Report:
    """Present the places, and the pathways and close pairs if there are any."""
    pathways, pairs = placement.pathways, placement.close_pairs
    tables = {
        "coordinates": placement.coordinates.reset_index(),
        "placement": placement.status.reset_index(),
        "atlas_labels": placement.calls,
        "neighbour_labels": placement.labels,
        "label_accuracy": placement.atlas.label_accuracy,
        "percentiles": placement.percentiles,
    }
    findings = [*_verdicts(placement), *_labels(placement), *_percentiles(placement)]
    methods = [atlas_method(placement.atlas), *vote_method(placement.atlas)]
    if len(placement.percentiles):
        methods.append(
            "Percentiles of a gene's rank within its sample, and of the EMT scores, were taken in the atlas's cohort "
            "of the same platform, or else averaged over its cohorts."
        )
    if pathways is not None:
        tables |= {"asis": pathways.asis.reset_index(), "neighbourhood": pathways.neighbourhood}
        tables |= {"asis_coverage": pathways.coverage, "asis_gradients": pathways.gradients}
        if placement.status["verdict"].isin([UNFAMILIAR, FOREIGN]).any():
            tables["asis_uncalibrated"] = pathways.uncalibrated.reset_index()
        question = "Do any pathways differ from the neighbours'?" if described(placement.status).any() else ""
        findings.append(_pathways(pathways)._replace(question=question))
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
    record = {"atlas": {"name": placement.atlas.name, "recipe": placement.atlas.recipe, "radius": placement.radius}}

    def sections() -> list[Section]:
        from emtscope.atlas.sections import placement_sections

        return placement_sections(placement, tables)

    return Report(tables, findings, sections, methods, record=record)


def _verdicts(placement: Placement) -> list[Finding]:
    status, atlas = placement.status, placement.atlas
    verdict, placed = status["verdict"], status[status["verdict"] != NOT_PLACED]
    called, alone = atlas.name or "the atlas", len(status) == 1
    details = [
        f"The atlas holds {len(atlas.reference.points):,} samples. {'This' if alone else 'The median'} sample has "
        f"{placed['coverage'].median():.0%} of its panel's genes, and {placed['neighbours'].median():,.0f} neighbours "
        "on the map."
    ] + [
        words + f" ({listing(status.index[verdict == kind], 3)})" * (not alone) + "."
        for kind, words in _WITHHELD.items()
        if (verdict == kind).any()
    ]
    if alone:
        headline = _OF_ONE[verdict.iloc[0]].format(cohort=shorten(status["most_like"].iloc[0]), atlas=called)
        if pd.notna(status["content"].iloc[0]):
            headline = f"No: {status['note'].iloc[0]}. So {called} gives it no labels or percentiles."
        question = f"Is {shorten(status.index[0], 30)} like the atlas's samples?"
    else:
        sizes = [f"{n:,} {words}" for kind, words in _OF_SEVERAL.items() if (n := (verdict == kind).sum())]
        headline = f"Of {count(len(status), 'sample')}, {called} finds {all_of(sizes)}."
        question = "Are the samples like the atlas's?"
    found = [Finding(headline, " ".join(details), question, "atlas_map_1")]
    lonely = status.index[(verdict == FAMILIAR) & (status["neighbours"] < FEWEST_NEIGHBOURS)]
    if placement.pathways is not None and len(lonely):
        told = f"With under {FEWEST_NEIGHBOURS} neighbours to compare pathways with: {count(len(lonely), 'sample')}."
        found.append(Finding(f"{told} A larger {option('radius')} finds more.", listing(lonely)))
    return found


def _labels(placement: Placement) -> list[Finding]:
    atlas, alone = placement.atlas, len(placement.status) == 1
    if atlas.label_accuracy.empty or not described(placement.status).any():
        return []
    told, right, unfamiliar = [], [], (placement.status["verdict"] == UNFAMILIAR).any()
    for label, calls in list(placement.calls.groupby("label", sort=False))[:_MOST_LABELS_TOLD]:
        first, name = calls.iloc[0], shorten(label)
        accuracy = f"balanced accuracy {first['balanced_accuracy']:.0%}" + " on the atlas's platforms" * int(unfamiliar)
        if alone:
            value = shorten(first["value"])
            told.append(f"{name} {value} ({first['votes']} of {VOTERS}, {accuracy})")
            right += [f"{first['accuracy']:.0%} for {name}"] * bool(pd.notna(first["accuracy"]))
        else:
            sizes = phrases(f"{shorten(value)} in {n:,}" for value, n in calls["value"].value_counts().items())
            told.append(f"{name} {sizes} ({accuracy})")
    if others := listing(atlas.unpredicted):
        told.append(f"the atlas cannot predict {others}")
    details = [f"The {VOTERS} nearest samples that have a label vote on it, and atlas_labels.tsv gives the counts."]
    if right:
        details.append(f"In cross-validation, calls with as many votes were right in {all_of(right)}.")
    start = "They vote for " if len(placement.calls) else "None: "
    return [
        Finding(
            start + ("; ".join(told) or "the atlas cannot predict the values that win") + ".",
            " ".join([*details, why_unpredicted(atlas)]).strip(),
            f"Which labels do {'its' if alone else 'their'} neighbours vote for (research only)?",
        )
    ]


def _percentiles(placement: Placement) -> list[Finding]:
    """Put one sample's percentiles into words; those of several stay in their table."""
    if len(placement.status) > 1:
        return []
    questions = {"gene": "How high are its genes among the atlas's?", "score": "How mesenchymal is it among them?"}
    return [
        _ranked(rows)._replace(question=questions[kind])
        for kind, rows in placement.percentiles.groupby("kind")
        if rows["percentile"].count()
    ]


def _ranked(rows: pd.DataFrame) -> Finding:
    spoken = {name: method.spoken for name, method in single_sample_scores().items()}
    rows = rows.assign(name=[spoken.get(name, shorten(name)) for name in rows["name"]])
    known, missing = rows.dropna(subset="percentile"), rows[rows["percentile"].isna()]
    told = phrases(
        f"{'about ' * (not row.calibrated)}{row.percentile:.0f} for {row.name}" for row in known.itertuples()
    )
    details = [
        f"For {listing(part['name'])}, among {n:,} samples of {among}."
        for (among, n), part in known.groupby(["among", "n"], sort=False)
    ]
    if not known["calibrated"].all():
        details.append("Platforms read each gene differently, so 'about' can be off by 20 points or more.")
    if values := phrases(f"{row.name} {number(row.score)}" for row in known.dropna(subset="score").itertuples()):
        details.append(f"The scores are {values}. High is mesenchymal, but the published scores rise with stroma too.")
    details += [f"No {row.name}: {row.note}." for row in missing.head(_MOST_LABELS_TOLD).itertuples()]
    lacking = f"; it has none for {listing(missing['name'])}" * bool(len(missing))
    return Finding(f"Its percentile is {told}{lacking}.", " ".join(details))


def _pathways(pathways: PlacedPathways) -> Finding:
    table = pathways.neighbourhood.dropna(subset="call")
    coverage = coverage_in_words(pathways.coverage, pathways.gradients["set"])
    if pathways.asis.isna().all(axis=None):
        return Finding(
            "Pathways are not compared, since their scores (ASIS) are calibrated only for familiar samples.",
            "asis_uncalibrated.tsv compares samples of one platform with each other. For calibrated scores, fit an "
            f"atlas that includes a cohort of it. {coverage}",
        )
    sets = count(pathways.asis.notna().any().sum(), "gene set")
    if table.empty:
        return Finding(f"Scored {sets} by ASIS, but no sample has enough neighbours to compare with.", coverage)
    if table["sample"].nunique() > 1:
        share = (table["call"] != "within").mean()
        told = f"{share:.1%} of the scores (ASIS) lie outside the neighbours' 95% interval, against 5% by chance"
        return Finding(f"In {sets}, {told}.", coverage)
    table = table.sort_values("z", key=abs, ascending=False)
    sides = [
        f"{call} it, {listing(rows['set'], 3)}"
        for call, rows in table.groupby("call", observed=True)
        if call != "within"
    ]
    outside = against_chance(table["call"])
    if not sides:
        return Finding(f"No: in {sets}, the score (ASIS) lies within the neighbours' 95% interval.", coverage)
    return Finding(
        f"Against the neighbours' 95% interval, {outside}: {'; '.join(sides)}.",
        f"Take these scores (ASIS) as leads only. Sets share genes, so several often fall outside together. {coverage}",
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
