"""What a simulation of a network reports."""

import pandas as pd

from emtscope.circuits.citations import HUANG_2017, JIA_2019
from emtscope.circuits.phenotypes import OTHER, Phenotypes
from emtscope.circuits.plan import Plan
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.mixing import COMPONENTS, paper_mixtures
from emtscope.circuits.steady.screen import Screen
from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, shorten
from emtscope.report.parts import Finding, Picture, Report, Section, Table, panel
from emtscope.scores.citations import GEORGE_2017

_SHIFT = (
    "A perturbation's shift is the change in the share of starts that end in a phenotype, averaged over paired models, "
    "with a normal 95% interval."
)
_SCALINGS = {
    "nci60-balanced": "giving each gene's z-scores the mean and deviation of the NCI-60 lines, their three classes "
    "weighted equally",
    "nci60": "giving each gene's z-scores the mean and deviation of the NCI-60 lines",
    "raw": "taking log2 levels as simulated",
}


def ensemble_report(ensemble: Ensemble) -> Report:
    """Give the summaries; the states and the parameters come from the ensemble's store."""
    plan, screen, labels = ensemble.plan, ensemble.screen, ensemble.first_phenotypes
    tables = {"multistability": ensemble.multistability, **_ranges(plan)}
    if labels is not None:
        tables["phenotypes"] = ensemble.phenotypes
        if set(COMPONENTS) <= set(labels["phenotype"]) and not ensemble.perturbations:
            tables["in_silico"] = paper_mixtures(ensemble.first_levels, labels["phenotype"]).reset_index()
    findings = [*_state_findings(ensemble), *_phenotype_findings(ensemble)]
    methods = _methods(plan, ensemble.clusters, perturbed=bool(ensemble.perturbations or screen))
    if _scored(ensemble):
        scoring = f"The EMT metric ({GEORGE_2017}) was computed after {_SCALINGS[ensemble.scaling]}."
        methods.append(Cited(scoring, GEORGE_2017))
    if screen is not None:
        tables["screen"] = screen.table
        findings += screen.report.findings
        methods.append(_SHIFT)
    record = _record(plan) | {"perturbations": list(map(str, ensemble.perturbations)), "scaling": ensemble.scaling}
    return Report(tables, findings, lambda: _sections(ensemble), methods, record=record, save=ensemble.store.save)


def screen_report(screen: Screen) -> Report:
    """Name the perturbations that push hardest toward each phenotype."""
    return Report(
        {"screen": screen.table, **_ranges(screen.plan)},
        _screen_findings(screen),
        lambda: [_screen_section(screen)],
        [*_methods(screen.plan, screen.clusters, perturbed=True), _SHIFT],
        record=_record(screen.plan),
    )


def _ranges(plan: Plan) -> dict[str, pd.DataFrame]:
    return {} if plan.ranges is None else {"ranges": plan.ranges.reset_index()}


def _record(plan: Plan) -> dict[str, object]:
    network = {"name": plan.network.name, "genes": len(plan.network.genes), "links": len(plan.network.source)}
    return {"seed": plan.seed, "network": network, "models": plan.models, "starts": plan.starts}


def _scored(ensemble: Ensemble) -> bool:
    labels = ensemble.first_phenotypes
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
            f"{count(table['label'].nunique(), 'single perturbation')} screened, each on the same "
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


def _methods(plan: Plan, clusters: Phenotypes | None, *, perturbed: bool) -> list[str]:
    drawn = f"drawn uniformly (seed {plan.seed}) from the ranges in ranges.tsv"
    solving = Cited(
        f"The network was simulated by random circuit perturbation (RACIPE; {HUANG_2017}), with parameters "
        f"{'read from a file' if plan.ranges is None else drawn}. Each of {count(plan.models, 'model')} was integrated "
        f"from {count(plan.starts, 'log-uniform start')}, and a steady state was kept only if Newton's method "
        "converged on it and it was linearly stable.",
        HUANG_2017,
    )
    if clusters is None:
        return [solving]
    clustering = (
        f"Following {JIA_2019}, z-scores of {clusters.clustered:,} unperturbed states were clustered (average linkage, "
        "Euclidean distance), and every state took the cluster of its nearest branch"
    )
    return [solving, Cited(clustering + (", leaving perturbed genes out." if perturbed else "."), JIA_2019)]


def _sections(ensemble: Ensemble) -> list[Section]:
    from emtscope.circuits.figures import side_for
    from emtscope.circuits.steady.figures import network, states_per_model

    side = side_for(ensemble.plan.network)
    caption = "Models by their number of stable states."
    counts = Picture("states_per_model", caption, [panel(states_per_model, ensemble)], (3.4, 2.2))
    numbers = Table("The same as numbers.", ensemble.multistability, "multistability.tsv")
    return [
        Section("Network", pictures=[Picture("network", "The network.", [panel(network, ensemble)], (side, side))]),
        Section("Stable states", (), [counts], [numbers]),
        *_phenotype_sections(ensemble),
        *([] if ensemble.screen is None else [_screen_section(ensemble.screen)]),
    ]


def _phenotype_sections(ensemble: Ensemble) -> list[Section]:
    from emtscope.circuits.steady.figures import state_heat_map, state_pca, state_plane

    pictures, tables, varying = [], [], ensemble.first_levels.head(1000).nunique().gt(1).sum()
    if varying:
        caption, height = "A sample of the states, clustered.", min(6.5, 0.6 + 0.135 * len(ensemble.plan.network.genes))
        pictures.append(Picture("heat_map", caption, [panel(state_heat_map, ensemble)], (5.6, height)))
    if varying > 1:
        pictures.append(Picture("pca", "Principal components of the z-scores.", [panel(state_pca, ensemble)], (4, 3)))
    if _scored(ensemble):
        caption = "States over the regions of E (blue), E/M (pink) and M (orange); diamonds are the mean signatures."
        pictures.append(Picture("state_plane", caption, [panel(state_plane, ensemble)], (4, 3)))
    if (table := ensemble.phenotypes) is not None:
        without_means = table.loc[:, ~table.columns.str.startswith("mean_")]
        tables.append(Table("The file has each gene's mean too.", without_means, "phenotypes.tsv"))
    return [Section("Phenotypes", (), pictures, tables)] if pictures else []


def _screen_section(screen: Screen) -> Section:
    from emtscope.circuits.steady.figures import screen_shifts

    rows = min(25, screen.table["label"].nunique())
    caption = "The perturbations that shift the phenotypes most, with 95% intervals."
    largest = screen.table.sort_values("shift", key=abs, ascending=False).head(20).drop(columns=["kind", "target"])
    largest.insert(0, "perturbation", largest.pop("label"))
    picture = Picture("screen", caption, [panel(screen_shifts, screen)], (4.2, 0.4 + 0.21 * rows))
    return Section("Screen", (), [picture], [Table("The largest shifts.", largest, "screen.tsv")])
