"""A fitted atlas and its diagnostics in tables, words and figures."""

from pathlib import Path

import numpy as np

from emtscope.atlas.fitting.cautions import cohort_r2_of_map
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.store import PACKED, pack, write_files
from emtscope.atlas.voting import FOLDS, LEAST_BALANCED_ACCURACY, VOTERS
from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import count, listing, phrases, shorten
from emtscope.report.parts import Finding, Report, Section

_MOST_TOLD = 6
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
    start, own = ("The built-in atlas", "emtscope's own, and ") if atlas.name else ("An atlas", "")
    return Cited(
        f"{start} of {len(atlas.reference.points):,} samples from {count(len(cohorts), 'cohort')} was fitted after "
        f"EMBER ({_RONCHI_2024}); it is {own}not the published one. Each sample's ranks among {len(atlas.panel):,} "
        f"genes were divided by the mean rank of {len(atlas.stable)} stable genes ({_BHUVA_2020}). {recipe} "
        f"{atlas.credit}".strip(),
        _RONCHI_2024,
        _BHUVA_2020,
    )


def vote_method(atlas: Atlas) -> list[str]:
    """Describe how labels are predicted, if the atlas has any."""
    told = (
        f"Labels were predicted by the vote of the {VOTERS} nearest labelled samples in "
        f"{atlas.reference.scores.shape[1]} components, weighted by a shrunken linear discriminant analysis of the "
        f"label. A label was reported only if its balanced accuracy in {FOLDS}-fold cross-validation was at least "
        f"{LEAST_BALANCED_ACCURACY:.0%}."
    )
    return [told] * bool(len(atlas.label_accuracy))


def why_unpredicted(atlas: Atlas) -> str:
    """Say in sentences which labels, and which values of the others, are never given."""
    accuracy = atlas.label_accuracy
    values = accuracy[accuracy["label"].isin(atlas.voters) & ~accuracy["predicted"]].head(_MOST_TOLD)
    reasons = {shorten(label): reason for label, reason in list(atlas.unpredicted.items())[:_MOST_TOLD]}
    reasons |= {f"{shorten(row.label)} {shorten(row.value)}": row.reason for row in values.itertuples()}
    return " ".join(f"'{name}' is not predicted, since {reason}." for name, reason in reasons.items())


def atlas_report(fit: AtlasFit) -> Report:
    """Present an atlas with its diagnostics."""
    atlas = fit.atlas
    tables = {
        "coordinates": fit.coordinates.reset_index(),
        "atlas_samples": fit.samples.reset_index(allow_duplicates=True),
        "label_accuracy": atlas.label_accuracy,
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
    findings = [_overview(fit), *_labels(atlas), *_mixing(fit), _steadiness(fit), _sharing(atlas)]

    def sections() -> list[Section]:
        from emtscope.atlas.sections import fit_sections

        return fit_sections(fit)

    def save(folder: Path) -> None:
        write_files(atlas, folder)
        pack(folder)

    methods = [atlas_method(atlas), *vote_method(atlas), diagnosis]
    return Report(tables, findings, sections, methods, record={"seed": atlas.seed, "atlas": record}, save=save)


def _overview(fit: AtlasFit) -> Finding:
    atlas, sizes = fit.atlas, fit.coordinates["cohort"].value_counts(sort=False)
    return Finding(
        f"Fitted an atlas of {sizes.sum():,} samples from {count(len(sizes), 'cohort')} on a panel of "
        f"{len(atlas.panel):,} genes, {len(atlas.stable)} of them stable.",
        f"Cohorts: {phrases((f'{shorten(name)} ({n:,})' for name, n in sizes.items()), 12)}. The components come from "
        f"{fit.samples['training'].sum():,} samples, and ASIS uses {len(atlas.genes):,} shared genes.",
        "What does the atlas hold?",
        f"atlas_map_{min(2, atlas.reference.labels.shape[1])}",
    )


def _labels(atlas: Atlas) -> list[Finding]:
    if atlas.label_accuracy.empty:
        return []
    balanced = atlas.label_accuracy.groupby("label")["balanced_accuracy"].first()
    predicted = phrases(f"{shorten(label)} (balanced accuracy {balanced[label]:.0%})" for label in atlas.voters)
    others = listing(atlas.unpredicted)
    headline = f"It predicts {predicted}" + f", but not {others}" * bool(others)
    return [
        Finding(
            f"{headline}." if predicted else f"None: the neighbours' vote does not predict {others}.",
            "Balanced accuracy is the mean, over a label's values, of the share of samples that the vote finds "
            "in cross-validation. " + why_unpredicted(atlas),
            "Which labels can it predict?",
            "label_accuracy",
        )
    ]


def _mixing(fit: AtlasFit) -> list[Finding]:
    shares = fit.coordinates["cohort"].value_counts(normalize=True)
    if len(shares) < 2:
        return []
    x, y = cohort_r2_of_map(fit.components, fit.atlas.recipe)
    return [
        Finding(
            f"A sample has {fit.samples['lisi'].mean():.2f} cohorts around it on average (LISI), where 1 is apart and "
            f"{1 / np.square(shares).sum():.2f} is fully mixed.",
            f"Cohort explains {x:.1%} of the variance of x and {y:.1%} of y"
            + ("." if fit.atlas.recipe == "paper" else "; this recipe removes it by design, so LISI is the test."),
            "Do the cohorts mix?",
            "atlas_map_1" * (fit.atlas.reference.labels.shape[1] > 1),
        )
    ]


def _steadiness(fit: AtlasFit) -> Finding:
    trials = fit.missing_genes.query("removed == 'at random' and share == 0.3 and axis == 'x'")
    return Finding(
        f"Refitted on other samples, neighbourhoods keep a Jaccard index of {fit.stability['jaccard'].mean():.2f}, "
        "where 1 is unchanged.",
        f"Neighbourhoods have a radius of {fit.atlas.radius:.3g}. In {len(trials)} draws without 30% of the genes, x "
        f"kept a slope of {trials['slope'].min():.2f} to {trials['slope'].max():.2f}, "
        f"and r was at least {trials['r'].min():.3f}.",
        "Is the map stable?",
    )


def _sharing(atlas: Atlas) -> Finding:
    reference = atlas.reference
    names = "the samples' names" if reference.labels.index.name else "no sample names"
    profiles = "no expression profiles" if reference.profiles is None else "the expression profiles"
    return Finding(
        f"Send {PACKED} alone, which holds {names} and {profiles}; the other results name samples.",
        f"Of each sample it keeps the place, {reference.scores.shape[1]} component scores and the labels "
        f"{listing(reference.labels.columns, 12)}. Whoever has a tumour's expression can find it and read its labels.",
        "How can it be shared?",
    )
