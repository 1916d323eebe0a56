"""The paper's four clusters of emt26 under the usual ranges, which ``scripts/refit_networks.py`` fits."""

import json
from pathlib import Path

import numpy as np

from emtscope.circuits.network import Network
from emtscope.circuits.published.catalogue import published
from emtscope.circuits.sorting.tree import Tree

FILE = Path(__file__).with_name("emt26.json")


def shipped_tree(network: Network) -> Tree | None:
    """Give them for a network that has the links of emt26, in whatever order."""
    usual = published("emt26")
    if set(network.links.itertuples(index=False)) != set(usual.links.itertuples(index=False)):
        return None
    held, order = json.loads(FILE.read_text("utf-8")), usual.find(network.genes)
    scaled: dict = {name: np.array(held[name])[..., order] for name in ("mean", "sd", "centres")}
    return Tree(names=tuple(held["names"]), states=held["states"], phenotype=np.array(held["phenotype"]), **scaled)


def as_json(tree: Tree) -> str:
    """Write out the clusters of the built-in network."""
    held = {"names": tree.names, "states": tree.states, "phenotype": tree.phenotype.tolist()}
    held |= {"mean": tree.mean.round(4).tolist(), "sd": tree.sd.round(4).tolist()}
    return json.dumps(held | {"centres": tree.centres.round(2).tolist()}, separators=(",", ":")) + "\n"
