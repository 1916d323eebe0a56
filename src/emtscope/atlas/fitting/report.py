"""A fitted atlas and its diagnostics in tables, words and figures."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.store import PACKED
from emtscope.cohort.model import Dataset
from emtscope.core.wording import count, listing, shorten
from emtscope.report.inputs import InputSummary, with_inputs
from emtscope.report.parts import Finding, Report

if TYPE_CHECKING:
    from emtscope.report.parts import Section

REFERENCES = (
    "Ronchi C, Haider S, Brisken C. EMBER creates a unified space for independent breast cancer transcriptomic "
    "datasets enabling precision oncology. npj Breast Cancer 2024;10:56.",
    "Bhuva DD, Cursons J, Davis MJ. Nucleic Acids Res 2020;48:e113.",
)
_LISI = "Korsunsky I, et al. Nat Methods 2019;16:1289."
_MUCH_BIOLOGY, _MUCH_COHORT, _UNSTEADY = 0.5, 0.2, 0.4


def atlas_method(atlas: Atlas) -> str:
    """Describe how an atlas was made."""
    recipe = (
        "The map is the third and fourth component of an uncentred principal component analysis."
        if atlas.recipe == "paper"
        else "Unlike in that paper, the cohorts' mean profiles were projected out before the principal component "
        "analysis, whose first two components are the map, and samples are placed by regression on the genes they have."
    )
    cohorts = atlas.reference.labels["cohort"].cat.categories
    return (
        f"An atlas of {len(atlas.reference.points):,} samples from {count(len(cohorts), 'cohort')} was fitted after "
        f"EMBER (Ronchi et al. 2024); it is not the published one. Each sample's ranks among {len(atlas.panel):,} "
        f"genes were divided by the mean rank of {len(atlas.stable)} stable genes (Bhuva et al. 2020). {recipe}"
    )


def fit_part(fit: AtlasFit) -> Report:
    """Present an atlas with its diagnostics."""
    atlas = fit.atlas
    tables = {
        "coordinates": fit.coordinates.reset_index(),
        "atlas_samples": fit.samples.reset_index(allow_duplicates=True),
        "components": fit.components,
        "stability": fit.stability,
        "missing_genes": fit.missing_genes,
        "makeup": fit.makeup,
    }
    diagnosis = (
        "Mixing was measured by the local inverse Simpson index (LISI; Korsunsky et al. 2019), and stability by the "
        f"Jaccard index of neighbourhoods after refitting on {len(fit.stability)} random subsets."
    )
    record = {"recipe": atlas.recipe, "panel": len(atlas.panel), "genes": len(atlas.genes), "radius": atlas.radius}
    findings = [_overview(fit), *_warnings(fit), *_mixing(fit), _steadiness(fit), _sharing(atlas)]

    def sections() -> list["Section"]:
        from emtscope.atlas.sections import fit_sections

        return fit_sections(fit)

    return Report(
        tables, findings, sections, [atlas_method(atlas), diagnosis], [*REFERENCES, _LISI], fit.notes,
        {"seed": atlas.seed, "atlas": record},
    )  # fmt: skip


def with_cohorts(part: Report, cohorts: Mapping[str, Dataset]) -> Report:
    """Lead with what was read of each cohort, and give the evidence for the report's checks."""
    notes = [*(f"{name}: {note}" for name, cohort in cohorts.items() for note in cohort.facts.notes), *part.notes]
    return replace(with_inputs(part, [InputSummary.of(cohort, name) for name, cohort in cohorts.items()]), notes=notes)


def _overview(fit: AtlasFit) -> Finding:
    atlas, sizes = fit.atlas, fit.coordinates["cohort"].value_counts(sort=False)
    return Finding(
        f"Fitted an atlas of {sizes.sum():,} samples from {count(len(sizes), 'cohort')} on a panel of "
        f"{len(atlas.panel):,} genes, {len(atlas.stable)} of them stable.",
        f"Cohorts: {listing((f'{name} ({n:,})' for name, n in sizes.items()), 12)}. The components come from "
        f"{fit.samples['training'].sum():,} samples, and ASIS uses {len(atlas.genes):,} shared genes.",
    )


def _warnings(fit: AtlasFit) -> list[Finding]:
    found = []
    if len(unlike := fit.makeup[fit.makeup["flagged"]].sort_values("difference", ascending=False)):
        worst = unlike.iloc[0]
        spelling = (
            " Two share no value; if only the spelling differs, mend that." if worst["difference"] > 0.999 else ""
        )
        found.append(Finding(
            f"Caution: the cohorts differ in make-up ({listing(unlike['label'].unique())}), and that biology is "
            "removed with the platforms' difference. Use cohorts of a like mix, or give those of one platform as one."
            + spelling,
            f"Most in '{shorten(worst['label'])}': {worst['difference']:.0%} of the samples would have to change for "
            f"{shorten(worst['first'])} and {shorten(worst['second'])} to agree.",
        ))  # fmt: skip
    if fit.biology_removed > _MUCH_BIOLOGY:
        cause = "PC1 and PC2" if fit.atlas.recipe == "paper" else "the cohorts' mean profiles"
        way_out = "Use the default recipe." if fit.atlas.recipe == "paper" else "Give cohorts of one platform as one."
        found.append(Finding(
            f"Caution: removing {cause} takes {fit.biology_removed:.0%} of a main axis along which samples differ "
            f"within their cohorts, so the map misses it. {way_out}"
        ))  # fmt: skip
    if fit.stability["jaccard"].mean() < _UNSTEADY:
        found.append(Finding(
            "Caution: other samples give another map, so neighbourhoods say little. There are too few samples, or no "
            "two axes of variation stand out; components.tsv shows their sizes."
        ))  # fmt: skip
    return found


def _mixing(fit: AtlasFit) -> list[Finding]:
    shares = fit.coordinates["cohort"].value_counts(normalize=True)
    if len(shares) < 2:
        return []
    own = fit.components[(fit.components["recipe"] == fit.atlas.recipe) & (fit.components["axis"] != "")]
    x, y = own["cohort_r2"]
    apart = " The map shows the cohorts as much as the biology." if max(x, y) > _MUCH_COHORT else ""
    return [
        Finding(
            f"The cohorts mix with a mean LISI of {fit.samples['lisi'].mean():.2f}, where 1 is apart and "
            f"{1 / np.square(shares).sum():.2f} is fully mixed.{apart}",
            f"Cohort explains {x:.1%} of the variance of x and {y:.1%} of y"
            + ("." if fit.atlas.recipe == "paper" else "; this recipe removes it by design, so LISI is the test."),
        )
    ]


def _steadiness(fit: AtlasFit) -> Finding:
    trials = fit.missing_genes.query("removed == 'at random' and share == 0.3 and axis == 'x'")
    return Finding(
        f"Refitted on other samples, neighbourhoods keep a Jaccard index of {fit.stability['jaccard'].mean():.2f}. "
        f"Without 30% of the genes, x keeps a slope of {trials['slope'].mean():.2f}.",
        f"Neighbourhoods have a radius of {fit.atlas.radius:.3g}. Over {len(trials)} draws of missing genes the slope "
        f"ran from {trials['slope'].min():.2f} to {trials['slope'].max():.2f}, "
        f"and r was at least {trials['r'].min():.3f}.",
    )


def _sharing(atlas: Atlas) -> Finding:
    reference = atlas.reference
    names = "the samples' names" if reference.labels.index.name else "no sample names"
    profiles = "no expression profiles" if reference.profiles is None else "the expression profiles"
    return Finding(
        f"To share the atlas, send {PACKED} alone. It holds {names} and {profiles}; the other results name samples.",
        f"Of each sample it keeps the place, {reference.scores.shape[1]} component scores and the labels "
        f"{listing(reference.labels.columns, 12)}. Whoever has a tumour's expression can find it and read its labels.",
    )
