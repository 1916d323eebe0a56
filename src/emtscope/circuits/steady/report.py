"""What a simulation of a network reports."""

import numpy as np
import pandas as pd

from emtscope.circuits.citations import HUANG_2017, JIA_2019
from emtscope.circuits.phenotypes import Phenotypes
from emtscope.circuits.plan import Plan
from emtscope.circuits.published.catalogue import credit
from emtscope.circuits.sorting.axis import PEAK_WIDTHS, Axis
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.findings import ensemble_findings, is_scored, screen_findings
from emtscope.circuits.steady.mixing import COMPONENTS, paper_mixtures
from emtscope.circuits.steady.screen import Screen
from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.report.parts import Picture, Report, Section, Table, panel
from emtscope.scores.citations import GEORGE_2017

_SHIFT = (
    "A perturbation's shift is the change in the share of starts that end in a phenotype, averaged over paired models, "
    "with a normal 95% interval. Perturbed genes were left out when states were sorted."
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
        tables |= {"phenotypes": ensemble.phenotypes, "coexistence": ensemble.coexistence}
        if set(COMPONENTS) <= set(labels["phenotype"]) and not ensemble.perturbations:
            tables["in_silico"] = paper_mixtures(ensemble.first_levels, labels["phenotype"]).reset_index()
    if ensemble.doses is not None:
        tables["doses"] = ensemble.doses
    findings, methods = ensemble_findings(ensemble), _methods(plan, ensemble.clusters)
    if is_scored(ensemble):
        scoring = f"The EMT metric ({GEORGE_2017}) was computed after {_SCALINGS[ensemble.scaling]}."
        methods.append(Cited(scoring, GEORGE_2017))
    if screen is not None:
        tables["screen"] = screen.table
        findings[:0] = screen.report.findings
    if ensemble.match is not None:
        tables |= ensemble.match.report.tables
        findings[:0] = ensemble.match.report.findings
        methods += ensemble.match.report.methods
    if labels is not None and (ensemble.perturbations or screen):
        methods.append(_SHIFT)
    record = _record(plan) | {"perturbations": list(map(str, ensemble.perturbations)), "scaling": ensemble.scaling}
    data = _data(plan) + (
        f", with {all_of(list(map(str, ensemble.perturbations)))}." if ensemble.perturbations else "."
    )
    return Report(
        tables, findings, lambda: _sections(ensemble), methods, record=record, data=data, save=ensemble.store.save
    )


def screen_report(screen: Screen) -> Report:
    """Name the perturbations that push hardest toward each phenotype."""
    return Report(
        {"screen": screen.table, **_ranges(screen.plan)},
        screen_findings(screen),
        lambda: [_screen_section(screen)],
        [*_methods(screen.plan, screen.clusters), _SHIFT],
        record=_record(screen.plan),
        data=f"{_data(screen.plan)}.",
    )


def _ranges(plan: Plan) -> dict[str, pd.DataFrame]:
    return {} if plan.ranges is None else {"ranges": plan.ranges.reset_index()}


def _record(plan: Plan) -> dict[str, object]:
    network = {"name": plan.network.name, "genes": len(plan.network.genes), "links": len(plan.network.source)}
    return {"seed": plan.seed, "network": network, "models": plan.models, "starts": plan.starts}


def _data(plan: Plan) -> str:
    network = plan.network
    size = f"{count(len(network.genes), 'gene')}, {count(len(network.source), 'link')}"
    return f"{count(plan.models, 'model')} of {shorten(network.name)} ({size}), each from {count(plan.starts, 'start')}"


def _methods(plan: Plan, phenotypes: Phenotypes | None) -> list[str]:
    drawn = f"drawn uniformly (seed {plan.seed}) from the ranges in ranges.tsv"
    solving = Cited(
        f"The network was simulated by random circuit perturbation (RACIPE; {HUANG_2017}), with parameters "
        f"{'read from a file' if plan.ranges is None else drawn}. Each of {count(plan.models, 'model')} was integrated "
        f"from {count(plan.starts, 'log-uniform start')}, and a steady state was kept only if Newton's method "
        "converged on it and it was linearly stable.",
        HUANG_2017,
    )
    return [*credit(plan.network), solving, *([] if phenotypes is None else [_sorting(plan, phenotypes)])]


def _sorting(plan: Plan, phenotypes: Phenotypes) -> str:
    reference = f"Log2 levels were z-scored on a fixed reference of {phenotypes.states:,} unperturbed states"
    if not isinstance(phenotypes, Axis):
        return Cited(
            f"{reference}. Following {JIA_2019}, those were clustered (average linkage, Euclidean distance), and every "
            "state took the cluster of its nearest branch.",
            JIA_2019,
        )
    epithelial, mesenchymal = (listing(np.array(plan.network.genes)[phenotypes.side == end], 12) for end in (-1, 1))
    cuts = phenotypes.cuts(phenotypes.side)
    rule = f"{PEAK_WIDTHS:g} standard deviations inward of the reference's outer peaks"
    if cuts.overlap:
        rule = "around the valley between the reference's two peaks" if cuts.peaks > 1 else "the reference's tertiles"
    cut = f"A state was E below {cuts.lower:.2f}, M above {cuts.upper:.2f} ({rule}) and hybrid between."
    if "hybrid" not in phenotypes.names:
        cut = f"A state was E below {(cuts.lower + cuts.upper) / 2:.2f} and otherwise M."
    return f"{reference}, and a state's position was the mean of {mesenchymal} less the mean of {epithelial}. {cut}"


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
        *_perturbation_sections(ensemble),
        *([] if ensemble.match is None else ensemble.match.report.sections()),
        *([] if ensemble.screen is None else [_screen_section(ensemble.screen)]),
    ]


def _phenotype_sections(ensemble: Ensemble) -> list[Section]:
    from emtscope.circuits.steady.figures import (
        SHOWN_SETS,
        coexistence,
        state_axis,
        state_heat_map,
        state_pca,
        state_plane,
    )

    pictures, tables, varying = [], [], ensemble.first_levels.head(1000).nunique().gt(1).sum()
    if (labels := ensemble.first_phenotypes) is not None and "position" in labels and labels["position"].count():
        caption = "The states along the axis from E to M."
        pictures.append(Picture("state_axis", caption, [panel(state_axis, ensemble)], (4, 2.2)))
    if varying:
        caption, height = (
            "A sample of the states, by phenotype.",
            min(6.5, 0.6 + 0.135 * len(ensemble.plan.network.genes)),
        )
        pictures.append(Picture("heat_map", caption, [panel(state_heat_map, ensemble)], (5.6, height)))
    if varying > 1:
        pictures.append(Picture("pca", "Principal components of the z-scores.", [panel(state_pca, ensemble)], (4, 3)))
    if is_scored(ensemble):
        caption = "States over the regions of E (blue), E/M (pink) and M (orange); diamonds are the mean signatures."
        pictures.append(Picture("state_plane", caption, [panel(state_plane, ensemble)], (4, 3)))
    if (table := ensemble.phenotypes) is not None:
        without_means = table.loc[:, ~table.columns.str.startswith("mean_")]
        tables.append(Table("The file has each gene's mean too.", without_means, "phenotypes.tsv"))
    if (table := ensemble.coexistence) is not None:
        caption, size = "The phenotypes that one model holds.", (3.2, 0.2 + 0.23 * min(len(table), SHOWN_SETS))
        pictures.append(Picture("coexistence", caption, [panel(coexistence, ensemble)], size))
        tables.append(Table(caption, table, "coexistence.tsv"))
    return [Section("Phenotypes", (), pictures, tables)] if pictures else []


def _perturbation_sections(ensemble: Ensemble) -> list[Section]:
    from emtscope.circuits.steady.figures import dose_series, perturbation_shares

    if not ensemble.perturbations or ensemble.phenotypes is None:
        return []
    caption = "Where the starts end, in the same models without and with the perturbation."
    pictures, tables = [Picture("perturbation", caption, [panel(perturbation_shares, ensemble)], (4, 2.4))], []
    if ensemble.doses is not None:
        caption = "Where the starts end at each dose, with 95% intervals of the shift from fold 1."
        pictures.append(Picture("doses", caption, [panel(dose_series, ensemble)], (4, 2.4)))
        tables.append(Table("The dose series.", ensemble.doses, "doses.tsv"))
    return [Section("Perturbation", (), pictures, tables)]


def _screen_section(screen: Screen) -> Section:
    from emtscope.circuits.steady.figures import screen_shifts

    rows = min(25, screen.table["label"].nunique())
    caption = "The perturbations that shift the phenotypes most, with 95% intervals."
    largest = screen.table.sort_values("shift", key=abs, ascending=False).head(20).drop(columns=["kind", "target"])
    largest.insert(0, "perturbation", largest.pop("label"))
    picture = Picture("screen", caption, [panel(screen_shifts, screen)], (4.2, 0.4 + 0.21 * rows))
    return Section("Screen", (), [picture], [Table("The largest shifts.", largest, "screen.tsv")])
