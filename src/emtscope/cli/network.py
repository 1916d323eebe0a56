"""``emtscope network``."""

from typing import Annotated

import typer

import emtscope
from emtscope.cli.command import command, option

_STATES, _TEAMS = "Boolean states", "Teams"
NetworkArgument = Annotated[
    str, typer.Argument(metavar="NETWORK", help="A .topo file, or a name from 'network --list'.", show_default=False)
]


def _list_networks(asked: bool) -> None:
    if asked:
        table = emtscope.list_networks()[["network", "genes", "links", "citation", "description"]].astype(str)
        rows = [["Network", "Genes", "Links", "Cite", "About"], *table.to_numpy().tolist()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        typer.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows))
        raise typer.Exit


ListOption = Annotated[
    bool | None, typer.Option("--list", help="Show the built-in networks.", callback=_list_networks, is_eager=True)
]


@command("analyse_network", "seed", "threads", "scheduler")
def network(
    *,
    network: NetworkArgument,
    show_list: ListOption = None,
    starts: Annotated[
        int | None,
        option(
            _STATES,
            "N",
            "Number of random initial states. By default all states are used up to 22 genes, and otherwise a million.",
        ),
    ] = None,
    knock_down: Annotated[list[str] | None, option(_STATES, "LIST", "Genes to hold off.")] = None,
    over_express: Annotated[list[str] | None, option(_STATES, "LIST", "Genes to hold on.")] = None,
    shuffles: Annotated[
        int | None, option(_TEAMS, "N", "Number of randomised networks to compare with; 1,000 by default.")
    ] = None,
    swaps: Annotated[
        int | None, option(_TEAMS, "N", "Randomise each network by swapping the signs of only N pairs of links.")
    ] = None,
    e_genes: Annotated[list[str] | None, option(_TEAMS, "LIST", "Epithelial genes, to tell the teams apart.")] = None,
    m_genes: Annotated[list[str] | None, option(_TEAMS, "LIST", "Mesenchymal genes, to tell the teams apart.")] = None,
) -> None:
    """Find a network's Boolean steady states, its influence matrix and its teams, from its links alone.

    Example: emtscope network emt26 -o out
    """
