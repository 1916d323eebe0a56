"""Of a matrix with human and mouse genes, one species is read."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import emtscope
from emtscope.genes import tables


@pytest.fixture(scope="module")
def genes(counts):
    """The names of genes that both species have."""
    turned = [
        {human: key for key, human in table.items()}
        for table in (
            tables.by_accession("ensembl_gene_id"),
            *map(tables.orthologs, ("mouse_ensembl_gene_id", "mouse_symbol")),
        )
    ]
    names = pd.DataFrame(dict(zip(("ensg", "ensmusg", "mouse"), turned, strict=True))).reindex(counts.index).dropna()
    names = names[names["mouse"].str[0].str.isalpha()]
    return names.assign(mouse=names["mouse"].str.capitalize(), human=names.index)


@pytest.fixture(scope="module")
def graft(counts, genes):
    return counts.loc[genes.index].iloc[:, :3]


@pytest.fixture(scope="module")
def host(counts, genes, graft):
    return counts.loc[genes.index].iloc[:, 3:6].set_axis(graft.columns, axis=1)


def both(graft, host, genes, human="{human}", mouse="{mouse}"):
    rows = genes.to_dict("records")
    return pd.concat(
        [part.set_axis([form.format(**row) for row in rows]) for part, form in ((graft, human), (host, mouse))]
    )


def assert_values(data, expected):
    np.testing.assert_allclose(data.to_df().set_axis(data.var["gene"], axis=1)[expected.index], expected.T)
    assert data.n_vars == len(expected)


@pytest.mark.parametrize(
    ("human", "mouse"),
    [
        ("{human}", "{mouse}"),
        ("{ensg}.7", "{ensmusg}.2"),
        ("GRCh38_{human}", "mm10___{mouse}"),
        ("GRCh38-{ensg}", "GRCm39-{ensmusg}"),
        ("graft:{human}", "stroma:{mouse}"),
        ("HUMAN_{human}", "MOUSE_{human}"),
        ("{human}", "mm10_{mouse}"),
        ("{human}_hg19", "{mouse}_mm9"),
        ("{ensg}|{human}", "{ensmusg}|{mouse}"),
    ],
)
def test_either_species_is_read_alone(write, graft, host, genes, human, mouse):
    path = write(both(graft, host, genes, human, mouse))
    data = emtscope.read_expression(path)
    assert_values(data, graft)
    assert "species='mouse'" in data.uns["emtscope"]["notes"][0]
    if mouse != "MOUSE_{human}":
        assert_values(emtscope.read_expression(path, species="mouse"), host)


def test_sorted_rows_never_add_the_host_to_a_name_that_is_spelt_alike(write, graft, host, genes):
    mixed = both(graft, host, genes).sort_index(key=lambda names: names.str.upper())
    data = emtscope.read_expression(write(mixed))
    assert "F3" in genes.index
    assert "F3" not in data.var_names
    assert data.to_df()["VIM"].tolist() == graft.loc["VIM"].tolist()


def test_one_species_is_not_split(write, graft, host, genes):
    careless = graft.rename({"VIM": "Vim", "CDH1": "cdh1"})
    assert_values(emtscope.read_expression(write(careless)), graft)
    transgenic = pd.concat([host.set_axis(genes["mouse"]), graft.loc[["ERBB2", "KRAS", "VIM"]]])
    assert emtscope.read_expression(write(transgenic)).uns["emtscope"]["species"] == "mouse"


def test_the_share_of_mouse_moves_no_score_and_mouse_alone_gets_none(graft, host, genes):
    mixed = both(graft, host * [0.1, 1, 4], genes)
    ours, expected = (emtscope.score(table / table.sum() * 1e6, units="cpm").table for table in (mixed, graft))
    np.testing.assert_allclose(ours[["mu", "gs76"]], expected[["mu", "gs76"]])
    mouse = both(graft // 1000, host, genes).iloc[:, 0]
    assert emtscope.score(both(graft, host, genes).assign(skin=mouse)).table["ks_tumour"].isna().tolist() == [
        0,
        0,
        0,
        1,
    ]


@pytest.mark.parametrize("stored", [sparse.csr_matrix, sparse.csc_matrix])
def test_mouse_cells_get_no_score(run, tmp_path, graft, host, genes, stored, monkeypatch):
    monkeypatch.setattr(emtscope.io.expression.single_cell.tiles, "_VALUES_A_TILE", 5000)
    rng = np.random.default_rng(0)
    cells = [
        pd.DataFrame(rng.multinomial(3000, part.iloc[:, 0] / part.iloc[:, 0].sum(), 6).T) for part in (graft, host)
    ]
    human, mouse = (
        both(a, b, genes, "hg19_{human}", "mm10_{mouse}")
        for a, b in ((cells[0], cells[1] * 0), (cells[0] * 0, cells[1]))
    )
    mixed = pd.concat([human.add_prefix("h"), mouse.add_prefix("m")], axis=1)
    anndata.AnnData(stored(mixed.T), mixed.T[[]], mixed[[]]).write_h5ad(tmp_path / "cells.h5ad")
    for species, expected in zip(("human", "mouse"), cells, strict=True):
        data = emtscope.read_expression(tmp_path / "cells.h5ad", species=species)
        assert data.obs_names.tolist() == [f"{species[0]}{i}" for i in range(6)]
        np.testing.assert_array_equal(data.X.toarray(), expected.T)
