"""A fitted atlas and its diagnostics in tables, words and figures."""

from pathlib import Path

import numpy as np

from emtscope.atlas.fitting.cautions import cohort_r2_of_map
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.store import PACKED, pack, write_files
from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import count, listing
from emtscope.report.parts import Finding, Report, Section

_RONCHI_2024 = Citation(
    "Ronchi et al. 2024",
    "Ronchi C, Haider S, Brisken C. EMBER creates a unified space for independent breast cancer transcriptomic "
    "datasets enabling precision oncology. npj Breast Cancer 2024;10:56.",
)
_BHUVA_2020 = Citation("Bhuva et al. 2020", "Bhuva DD, Cursons J, Davis MJ. Nucleic Acids Res 2020;48:e113.")
_KORSUNSKY_2019 = Citation("Korsunsky et al. 2019", "Korsunsky I, et al. Nat Methods 2019;16:1289.")


def atlas_method(atlas: Atlas) -> str:
    """Describe how an atlas was made."""
    recipe = (
        "The map is the third and fourth component of an uncentred principal component analysis."
        if atlas.recipe == "paper"
        else "Unlike in that paper, the cohorts' mean profiles were projected out before the principal component "
        "analysis, whose first two components are the map, and samples are placed by regression on the genes they have."
    )
    cohorts = atlas.reference.labels["cohort"].cat.categories
    return Cited(
        f"An atlas of {len(atlas.reference.points):,} samples from {count(len(cohorts), 'cohort')} was fitted after "
        f"EMBER ({_RONCHI_2024}); it is not the published one. Each sample's ranks among {len(atlas.panel):,} "
        f"genes were divided by the mean rank of {len(atlas.stable)} stable genes ({_BHUVA_2020}). {recipe}",
        _RONCHI_2024,
        _BHUVA_2020,
    )


def atlas_report(fit: AtlasFit) -> Report:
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
    diagnosis = Cited(
        f"Mixing was measured by the local inverse Simpson index (LISI; {_KORSUNSKY_2019}), and stability by the "
        f"Jaccard index of neighbourhoods after refitting on {len(fit.stability)} random subsets.",
        _KORSUNSKY_2019,
    )
    record = {"recipe": atlas.recipe, "panel": len(atlas.panel), "genes": len(atlas.genes), "radius": atlas.radius}
    findings = [_overview(fit), *_mixing(fit), _steadiness(fit), _sharing(atlas)]

    def sections() -> list[Section]:
        from emtscope.atlas.sections import fit_sections

        return fit_sections(fit)

    def save(folder: Path) -> None:
        write_files(atlas, folder)
        pack(folder)

    methods = [atlas_method(atlas), diagnosis]
    return Report(tables, findings, sections, methods, record={"seed": atlas.seed, "atlas": record}, save=save)


def _overview(fit: AtlasFit) -> Finding:
    atlas, sizes = fit.atlas, fit.coordinates["cohort"].value_counts(sort=False)
    return Finding(
        f"Fitted an atlas of {sizes.sum():,} samples from {count(len(sizes), 'cohort')} on a panel of "
        f"{len(atlas.panel):,} genes, {len(atlas.stable)} of them stable.",
        f"Cohorts: {listing((f'{name} ({n:,})' for name, n in sizes.items()), 12)}. The components come from "
        f"{fit.samples['training'].sum():,} samples, and ASIS uses {len(atlas.genes):,} shared genes.",
    )


def _mixing(fit: AtlasFit) -> list[Finding]:
    shares = fit.coordinates["cohort"].value_counts(normalize=True)
    if len(shares) < 2:
        return []
    x, y = cohort_r2_of_map(fit.components, fit.atlas.recipe)
    return [
        Finding(
            f"The cohorts mix with a mean LISI of {fit.samples['lisi'].mean():.2f}, where 1 is apart and "
            f"{1 / np.square(shares).sum():.2f} is fully mixed.",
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
