"""What a simulation of a network reports."""

from typing import TYPE_CHECKING

import pandas as pd

from emtscope.circuits.phenotypes import OTHER
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.mixing import COMPONENTS, paper_mixtures
from emtscope.circuits.steady.screen import Screen
from emtscope.core.wording import all_of, count, shorten
from emtscope.report.methods import REFERENCES
from emtscope.report.parts import Finding, Report

if TYPE_CHECKING:
    from emtscope.report.parts import Section

JIA = (
    "Jia D, George JT, Tripathi SC, et al. Testing the gene expression classification of the EMT spectrum. Phys Biol "
    "2019;16:025002."
)
_HUANG = "Huang B, Lu M, Jia D, Ben-Jacob E, Levine H, Onuchic JN. PLoS Comput Biol 2017;13:e1005456."
_STEADY_CLUSTERS = 2_000
_DISTINCT = 0.45
_SCALINGS = {
    "nci60-balanced": "giving each gene's z-scores the mean and deviation of the NCI-60 lines, their three classes "
    "weighted equally",
    "nci60": "giving each gene's z-scores the mean and deviation of the NCI-60 lines",
    "raw": "taking log2 levels as simulated",
}


def ensemble_part(ensemble: Ensemble, screen: Screen | None) -> Report:
    """Give the summaries; the states and the parameters are streamed to their files apart from these."""
    plan, tables = ensemble.plan, {"multistability": ensemble.multistability}
    if plan.ranges is not None:
        tables["ranges"] = plan.ranges.reset_index()
    if ensemble.phenotypes is not None and ensemble.state_phenotypes is not None:
        tables["phenotypes"] = ensemble.phenotypes
        if set(COMPONENTS) <= set(ensemble.state_phenotypes["phenotype"]) and not ensemble.perturbations:
            tables["in_silico"] = paper_mixtures(ensemble.levels, ensemble.state_phenotypes["phenotype"]).reset_index()
    findings = [*_state_findings(ensemble), *_phenotype_findings(ensemble)]
    if screen is not None:
        tables["screen"] = screen.table
        findings += _screen_findings(screen)
    record = {
        "seed": plan.seed,
        "network": {"name": plan.network.name, "genes": len(plan.network.genes), "links": len(plan.network.source)},
        "models": plan.models,
        "starts": plan.starts,
        "perturbations": list(map(str, ensemble.perturbations)),
        "scaling": ensemble.scaling,
    }
    references = [_HUANG, JIA, *([REFERENCES["George et al. 2017"]] if _scored(ensemble) else [])]
    methods, notes = _methods(ensemble, screen), _notes(ensemble, screen)
    return Report(tables, findings, lambda: _sections(ensemble, screen), methods, references, notes, record)


def _scored(ensemble: Ensemble) -> bool:
    labels = ensemble.state_phenotypes
    return labels is not None and "mu" in labels and bool(labels["mu"].count())


def _state_findings(ensemble: Ensemble) -> list[Finding]:
    plan, table = ensemble.plan, ensemble.multistability
    changed = f", with {all_of(list(map(str, ensemble.perturbations)))}," if ensemble.perturbations else ""
    findings = [
        Finding(
            f"{count(plan.models, 'model')} of {shorten(plan.network.name)} ({count(len(plan.network.genes), 'gene')}, "
            f"{count(len(plan.network.source), 'link')}){changed} gave "
            f"{count((table['states'] * table['models']).sum(), 'stable state')}; "
            f"{table['share'][table['states'] > 1].sum():.1%} of the models have several.",
            f"Each model was followed from {count(plan.starts, 'start')}; more starts find more of the rare states.",
        )
    ]
    if moving := table["with_unsettled"].sum():
        findings.append(
            Finding(
                f"In {count(moving, 'model')} ({moving / plan.models:.1%}) some starts never settle, as in an "
                "oscillation or a very slow passage. They are not counted as states.",
                f"{count(table['models'][table['states'] == 0].sum(), 'model')} reached no stable state at all.",
            )
        )
    return findings


def _phenotype_findings(ensemble: Ensemble) -> list[Finding]:
    if ensemble.phenotypes is None or ensemble.clusters is None:
        return [Finding(f"No phenotypes were named: {ensemble.why_no_phenotypes}.")]
    table = ensemble.phenotypes.iloc[: len(ensemble.clusters.names)].dropna(subset="share")
    table = table[(table["phenotype"] != OTHER) | (table[["share", "basin_share"]].max(axis=1) >= 0.005)]

    def shares(column: str, of: str) -> str:
        told = (
            f"{shorten(row['phenotype'])} {row[column]:.1%}"
            + (f" (unperturbed {row[f'unperturbed_{column}']:.1%})" if ensemble.perturbations else "")
            for _, row in table.iterrows()
        )
        return f"Phenotypes, by share of the {of}: {'; '.join(told)}."

    of_starts = shares("basin_share", "starts that end in them")
    # A perturbation can drain a state's basin and leave the state, so only the starts show which way it pushes.
    told = Finding(of_starts) if ensemble.perturbations else Finding(shares("share", "distinct states"), of_starts)
    findings = [told] if len(table) else []
    if _scored(ensemble):
        scored = table[table["phenotype"] != OTHER].dropna(subset="mu")
        findings.append(
            Finding(
                f"mu of their mean signatures, under the scaling {ensemble.scaling}: "
                + "; ".join(f"{shorten(row.phenotype)} {row.mu:.2f}" for row in scored.itertuples())
                + ".",
                "These depend on the scaling, which the paper does not state; none reproduces its four scores.",
            )
        )
    return findings


def _screen_findings(screen: Screen) -> list[Finding]:
    table = screen.table[screen.table["phenotype"] != OTHER]
    findings = [
        Finding(
            f"{count(len(table) // table['phenotype'].nunique(), 'single perturbation')} screened, each on the same "
            f"{count(screen.plan.models, 'model')}. A shift is the change in the share of starts that end in a "
            "phenotype, in percentage points.",
            "The intervals are not corrected for the number of perturbations.",
        )
    ]
    for name, rows in table.groupby("phenotype", sort=False):
        best = rows[rows["lower"] > 0].nlargest(3, "shift")
        told = [f"{shorten(row.label)} ({100 * row.shift:+.0f} points)" for row in best.itertuples()]
        findings.append(
            Finding(f"Toward {shorten(name)}: {all_of(told) or 'no perturbation clearly shifts the starts'}.")
        )
    return findings


def _notes(ensemble: Ensemble, screen: Screen | None) -> list[str]:
    notes, network = [], ensemble.plan.network
    if ensemble.clusters is not None and ensemble.clusters.clustered < _STEADY_CLUSTERS:
        notes.append(f"The phenotypes rest on {ensemble.clusters.clustered:,} states and may change with more models.")
    if ensemble.clusters is not None and ensemble.clusters.silhouette < _DISTINCT:
        notes.append(
            f"The clusters are not distinct (silhouette {ensemble.clusters.silhouette:.2f}); they may be slices of one "
            "cloud of states."
        )
    if forced := [one.target for one in ensemble.perturbations if one.kind != "remove-link"]:
        notes.append(
            f"States, the unperturbed ones too, are sorted without {all_of(forced)}: a phenotype's name says which "
            "pattern the other genes show."
        )
    if ensemble.plan.file is not None:
        notes.append(
            "Any perturbation of the run that saved the parameters is in them, and counts as unperturbed here."
        )
    if any(one.activation for one in ensemble.perturbations) or (
        screen is not None and network.activates.any() and (screen.table["kind"] == "remove-link").any()
    ):
        notes.append(
            "As in RACIPE, removing an activation leaves its target fully activated, so it is called lock-on. To "
            "silence an activator, knock it down."
        )
    return notes


def _methods(ensemble: Ensemble, screen: Screen | None) -> list[str]:
    plan = ensemble.plan
    origin = (
        "read from a file"
        if plan.ranges is None
        else f"drawn uniformly (seed {plan.seed}) from the ranges in ranges.tsv"
    )
    methods = [
        f"The network was simulated by random circuit perturbation (RACIPE; Huang et al. 2017), with parameters "
        f"{origin}. Each of {count(plan.models, 'model')} was integrated from "
        f"{count(plan.starts, 'log-uniform start')}, and "
        "a steady state was kept only if Newton's method converged on it and it was linearly stable."
    ]
    if ensemble.clusters is not None:
        methods.append(
            f"Following Jia et al. 2019, z-scores of {ensemble.clusters.clustered:,} unperturbed states were clustered "
            "(average linkage, Euclidean distance), and every state took the cluster of its nearest branch"
            + (", leaving perturbed genes out." if ensemble.perturbations or screen else ".")
        )
    if _scored(ensemble):
        methods.append(f"The EMT metric (George et al. 2017) was computed after {_SCALINGS[ensemble.scaling]}.")
    if screen is not None:
        methods.append(
            "A perturbation's shift is the change in the share of starts that end in a phenotype, averaged over paired "
            "models, with a normal 95% interval."
        )
    return methods


def _sections(ensemble: Ensemble, screen: Screen | None) -> "list[Section]":
    from emtscope.circuits.figures import network
    from emtscope.circuits.steady import figures
    from emtscope.report.parts import Picture, Section, Table, panel

    genes = len(ensemble.plan.network.genes)
    side = 2.6 if genes <= 6 else 4.8
    counts = Picture(
        "states_per_model",
        "Models by their number of stable states.",
        [panel(figures.states_per_model, ensemble)],
        (3.4, 2.2),
    )
    sections = [
        Section("Network", pictures=[Picture("network", "The network.", [panel(network, ensemble)], (side, side))]),
        Section(
            "Stable states",
            (),
            [counts],
            [Table("The same as numbers.", ensemble.multistability, "multistability.tsv")],
        ),
    ]
    pictures, varying = [], ensemble.levels.head(1000).nunique().gt(1).sum()
    if varying:
        size = (5.6, min(6.5, 0.6 + 0.135 * genes))
        pictures.append(
            Picture(
                "heat_map",
                "A sample of the states, clustered.",
                [panel(figures.state_heat_map, ensemble)],
                size,
            )
        )
    if varying > 1:
        pictures.append(
            Picture("pca", "Principal components of the z-scores.", [panel(figures.state_pca, ensemble)], (4, 3))
        )
    if _scored(ensemble):
        caption = "States over the regions of E (blue), E/M (pink) and M (orange); diamonds are the mean signatures."
        pictures.append(Picture("state_plane", caption, [panel(figures.state_plane, ensemble)], (4, 3)))
    if pictures:
        shown = ensemble.phenotypes
        tables = (
            []
            if shown is None
            else [Table("The file has each gene's mean too.", _without_means(shown), "phenotypes.tsv")]
        )
        sections.append(Section("Phenotypes", (), pictures, tables))
    if screen is not None:
        rows = min(25, len(screen.table) // screen.table["phenotype"].nunique())
        caption = "The perturbations that shift the phenotypes most, with 95% intervals."
        largest = screen.table.sort_values("shift", key=abs, ascending=False).head(20).drop(columns=["kind", "target"])
        largest.insert(0, "perturbation", largest.pop("label"))
        picture = Picture("screen", caption, [panel(figures.screen_shifts, screen)], (4.2, 0.4 + 0.21 * rows))
        sections.append(Section("Screen", (), [picture], [Table("The largest shifts.", largest, "screen.tsv")]))
    return sections


def _without_means(phenotypes: pd.DataFrame) -> pd.DataFrame:
    return phenotypes.loc[:, ~phenotypes.columns.str.startswith("mean_")]
