"""The built-in networks."""

import pandas as pd
import pytest

import emtscope
from emtscope.circuits.plan import load_network
from emtscope.circuits.published.catalogue import PUBLISHED, credit


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_built_in_network_is_its_authors_file(reference, name):
    theirs, ours = load_network(reference / f"dynamics/networks/{name}.topo"), load_network(name)
    assert ours.genes == theirs.genes
    pd.testing.assert_frame_equal(ours.links, theirs.links)


def test_each_is_named_for_its_size_and_cited_unless_a_file_only_shares_its_name(write):
    listed = emtscope.list_networks().set_index("network").drop("tamres")
    assert all(name.endswith(str(genes)) for name, genes in listed["genes"].items())
    assert credit(load_network("EMT22"))[0].works[0].name == "Huang et al. 2017"
    assert not credit(load_network(write("A B 1", "emt22.topo")))
