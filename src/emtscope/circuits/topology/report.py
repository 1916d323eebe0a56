"""What the analysis of a network's links reports."""

import pandas as pd

from emtscope.circuits.citations import HARI_2022
from emtscope.circuits.published.catalogue import FONT_CLOS_2018, credit
from emtscope.circuits.topology.analysis import UNSETTLED, Topology
from emtscope.core.citations import Cited
from emtscope.core.wording import all_of, count, listing, shorten
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

_SHOWN_STATES = 30
_FLICKERS_OFTEN = 0.5


def topology_report(topology: Topology) -> Report:
    """Say whether the genes form teams, and which Boolean states the network settles in."""
    network = topology.network
    tables = {
        "topology": topology.statistics.reset_index(),
        "teams": topology.teams,
        "influence": topology.influence.reset_index(),
        "boolean_states": topology.states,
        "frustration": topology.frustration,
    }
    if topology.phenotypes is not None:
        tables["boolean_phenotypes"] = topology.phenotypes
    if len(topology.shuffled):
        tables["shuffles"] = pd.DataFrame(
            {"shuffle": range(1, len(topology.shuffled) + 1), "team_strength": topology.shuffled}
        )
    held = [f"{gene} held off" for gene in topology.knocked_down] + [f"{g} held on" for g in topology.over_expressed]
    size = f"{count(len(network.genes), 'gene')} and {count(len(network.source), 'link')}"
    findings = [_teams(topology), _states(topology), _phenotypes(topology), _frustration(topology), _settling(topology)]
    return Report(
        tables,
        list(filter(None, findings)),
        lambda: _sections(topology),
        [*credit(network), *_methods(topology)],
        record={"seed": topology.seed, "network": {"name": network.name}, "perturbations": held},
        data=f"{shorten(network.name)}: {size}{f', with {all_of(held)}' if held else ''}.",
    )


def _teams(topology: Topology) -> Finding:
    question, numbers = "Do the genes form two opposing teams?", topology.statistics
    if "team_strength" not in numbers:
        return Finding("No: fewer than two genes lie in the core, between regulators and targets.", "", question)
    members = {name: topology.teams["gene"][topology.teams["team"] == name] for name in topology.team_names}
    sizes = " and ".join(f"team {name} ({count(len(genes), 'gene')})" for name, genes in members.items())
    detail = " ".join(f"Team {name}: {listing(genes, 15)}." for name, genes in members.items())
    headline = f"{sizes} have a strength of {numbers['team_strength']:.2f} on a scale to 1"
    if "team_strength_p" not in numbers:
        return Finding(f"Not tested: {headline}, and no shuffled network was compared.", detail, question, "teams")
    verdict = "Yes" if numbers["team_strength_p"] < SIGNIFICANT else "Not beyond chance"
    if numbers["team_strength_p"] < SIGNIFICANT and not _opposed(topology):
        verdict = "No, the two groups do not inhibit each other"
    against = f"{numbers['shuffled_mean']:.2f} in networks with shuffled signs (p = {numbers['team_strength_p']:.2g})"
    if verdict == "Not beyond chance" and numbers["links"] < 20:
        detail += " So few links can be shuffled in few ways, which makes a small p hard to reach."
    return Finding(f"{verdict}: {headline}, against {against}.", detail, question, "teams")


def _opposed(topology: Topology) -> bool:
    """Strength takes no account of signs, so it is also high where all genes activate one another."""
    first, second = ((topology.teams["team"] == name).to_numpy() for name in topology.team_names)
    influence = topology.influence.to_numpy()
    return bool(influence[first][:, second].mean() + influence[second][:, first].mean() < 0)


def _states(topology: Topology) -> Finding:
    question, numbers = "How many steady states does it have when genes are on or off?", topology.statistics
    n, frequency = int(numbers["steady_states"]), topology.states["frequency"]
    how = "Frequencies are exact." if numbers["exact"] else f"Frequencies are from {numbers['starts']:,.0f} starts."
    if not frequency.sum():
        found = f"{n:,}, but no start reached one." if n else "None." if numbers["all_states_counted"] else "None seen."
        return Finding(found, how, question)
    told = f"{n:,}" if numbers["all_states_counted"] else f"At least {n:,}"
    if n > 4:
        told += f", of which the four most frequent take {100 * frequency.head(4).sum():.3g}% of all random starts"
    return Finding(f"{told}.", how, question, "boolean_states")


def _phenotypes(topology: Topology) -> Finding | None:
    if (table := topology.phenotypes) is None:
        return None
    perturbed = "unperturbed_frequency" in table
    shares = [
        f"{row.phenotype} {row.frequency:.1%}"
        + (f" (unperturbed {row.unperturbed_frequency:.1%})" if perturbed else "")
        for row in table.itertuples()
        if row.phenotype != UNSETTLED
    ]
    first, middle, second = table["phenotype"][:3]
    detail = (
        f"A state is {first} or {second} if the share of that team's genes that are on exceeds the other team's by at "
        f"least a half, and otherwise {middle}."
    )
    if not perturbed:
        detail += " The rule treats on and off alike, so the two ends are always equally frequent."
    return Finding(f"{all_of(shares)} of all starts.", detail, "In which phenotypes do random starts end?")


def _frustration(topology: Topology) -> Finding | None:
    if (table := topology.phenotypes) is None or not table["frequency"][1] or not table["frequency"][[0, 2]].sum():
        return None
    ends = table.loc[[0, 2]]
    middle, outer = table["mean_frustrated_links"][1], (ends["mean_frustrated_links"] * ends["frequency"]).sum()
    outer /= ends["frequency"].sum()
    return Finding(
        f"{'Yes' if round(middle, 1) > round(outer, 1) else 'No'}: they go against {middle:.1f} links on average, and "
        f"the others against {outer:.1f}.",
        "A link is frustrated when its target is not in the state that its source asks for. Means are over starts.",
        f"Are the {table['phenotype'][1]} states more frustrated?",
        "frustration",
    )


def _settling(topology: Topology) -> Finding:
    question, share = "Do all starts settle?", topology.statistics["unsettled"]
    if not share:
        return Finding("Yes.", "", question)
    genes = topology.teams.sort_values("flickers", ascending=False, kind="stable")
    often = genes["gene"][genes["flickers"] >= _FLICKERS_OFTEN]
    which = f"; in most of those, {listing(often)} keep{'s' * (len(often) == 1)} flickering" if len(often) else ""
    told = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    detail = "Frequencies are shares of all starts, these included."
    if "flips_allowed" in topology.statistics:
        detail += f" A start was given up after {topology.statistics['flips_allowed']:,.0f} flips."
    return Finding(f"No: {told} do not{which}.", detail, question)


def _methods(topology: Topology) -> list[str]:
    numbers = topology.statistics
    frequencies = (
        "computed exactly over all initial states"
        if numbers["exact"]
        else f"estimated from {numbers['starts']:,.0f} uniform initial states (seed {topology.seed})"
    )
    sentences: list[str] = [
        Cited(
            f"Boolean dynamics followed the asynchronous majority rule, a gene keeping its value on a tie "
            f"({FONT_CLOS_2018}), and the frequencies of steady states were {frequencies}.",
            FONT_CLOS_2018,
        ),
        Cited(
            f"The influence matrix over paths of up to ten links, the teams and their strength follow {HARI_2022}.",
            HARI_2022,
        ),
    ]
    if len(topology.shuffled):
        how = "all signs shuffled" if topology.swaps is None else f"the signs of {topology.swaps} pairs exchanged"
        sentences.append(
            f"Strength was compared with {count(len(topology.shuffled), 'network')} that had the same links with {how} "
            f"(seed {topology.seed}), and p is (1 + those at least as strong) / (1 + their number)."
        )
    return sentences


def _sections(topology: Topology) -> list[Section]:
    from emtscope.circuits.figures import side_for
    from emtscope.circuits.topology import figures

    n, side = len(topology.network.genes), side_for(topology.network)
    square = min(6.5, 1.2 + 0.13 * n)
    teams = [
        Picture("teams", "The network, coloured by team.", [panel(figures.team_network, topology)], (side, side)),
        Picture(
            "influence",
            "How each gene acts on each, over paths of up to ten links. Teams show as blocks.",
            [panel(figures.influence_matrix, topology)],
            (square, square),
        ),
    ]
    if len(topology.shuffled):
        caption = "Team strength of the network, and of networks with the same links and shuffled signs."
        teams.append(Picture("team_strength", caption, [panel(figures.team_strength, topology)], (3.6, 2.2)))
    states, tables = [], [Table("The most frequent.", topology.states.head(_SHOWN_STATES), "boolean_states.tsv")]
    if topology.states["frequency"].sum():
        size = (square, 0.3 + 0.14 * min(len(topology.states), figures.SHOWN_STATES))
        caption = "The most frequent steady states; a filled cell is a gene that is on."
        states.append(Picture("boolean_states", caption, [panel(figures.boolean_states, topology)], size))
        caption = "The frequency of steady states against the number of links that they go against."
        states.append(Picture("frustration", caption, [panel(figures.frustration, topology)], (3.6, 2.6)))
    if topology.phenotypes is not None:
        tables.insert(0, Table("By phenotype.", topology.phenotypes, "boolean_phenotypes.tsv"))
    numbers = Table("The network in numbers.", topology.statistics.reset_index(), "topology.tsv")
    return [
        Section("Teams", (), teams, [numbers, Table("Each gene's team.", topology.teams, "teams.tsv")]),
        Section("Boolean states", (), states, tables),
    ]
