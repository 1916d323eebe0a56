"""The published gene lists, and the user's own, as scores of samples and of cells."""

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from scipy import sparse
from typer.testing import CliRunner

import emtscope
from emtscope.cli.app import app
from emtscope.core.errors import InputError
from emtscope.genes.published import PUBLISHED
from emtscope.genes.tables import protein_coding


def as_cells(counts):
    return AnnData(sparse.csr_array(counts.to_numpy()), var=pd.DataFrame(index=counts.columns))


def test_every_list_has_the_published_genes_on_the_published_side(reference):
    table = pd.read_csv(reference / "cells" / "signatures.tsv", sep="\t").dropna(subset="gene")
    expected = {f"{name}_{side}": set(rows["gene"]) for (name, side), rows in table.groupby(["signature", "direction"])}
    assert {name: set(genes) for name, genes in emtscope.read_gene_sets("published").items()} == expected
    assert list(emtscope.read_gene_sets("Mak 2016")) == ["mak2016_E", "mak2016_M"]


def test_the_list_gives_directions_and_citations_without_data():
    listed = emtscope.list_scores()
    assert listed.loc["mak2016", ["high", "genes", "citation"]].tolist() == ["M", "25 E + 52 M", "Mak et al. 2016"]
    assert listed.loc[["gs76", "puram2017_pemt"], "high"].tolist() == ["E", "partial EMT"]
    printed = CliRunner().invoke(app, ["score", "--list"])
    assert printed.exit_code == 0
    assert [line.split()[0] for line in printed.output.splitlines()[1:]] == list(listed.index)


def test_a_samples_score_is_a_difference_of_mean_percentiles_whatever_the_other_samples(counts):
    tpm = counts / counts.sum() * 1e6
    table = emtscope.score(tpm, scores="all", units="tpm").table
    coding = tpm[tpm.index.isin(protein_coding())]
    percentiles = (coding.rank() - 0.5) / len(coding)
    e, m = (percentiles[percentiles.index.isin(genes)].mean() for genes in emtscope.read_gene_sets("mak2016").values())
    np.testing.assert_allclose(table["mak2016"], m - e, atol=2e-3)
    assert [entry.name for entry in PUBLISHED if entry.name not in table] == []
    alone = emtscope.score(np.log2(tpm.iloc[:, :1] + 1), scores="mak2016", units="tpm").table
    assert alone["mak2016"].iloc[0] == pytest.approx(table["mak2016"].iloc[0])


def test_own_lists_come_from_names_or_files_and_score_like_published_ones(counts, run, write):
    e, m = emtscope.read_gene_sets("thompson2020").values()
    file = write("gene\n" + "\n".join(m).lower(), "mesenchymal.txt")
    done = run("score", write(counts), "--scores", "thompson2020", "--e-genes", ",".join(e), "--m-genes", file)
    table = done.table("scores")
    assert table["own_lists"].std() > 0
    np.testing.assert_allclose(table["own_lists"], table["thompson2020"])
    assert emtscope.score(counts, e_genes=e).methods["own_lists"].direction == -1


def test_wrong_names_and_contradicting_lists_are_refused(counts):
    with pytest.raises(InputError, match="Did you mean mak2016"):
        emtscope.score(counts, scores="mak2015")
    with pytest.raises(InputError, match="both name EPCAM"):
        emtscope.score(counts, e_genes=["EPCAM", "CDH1"], m_genes=["TACSTD1", "VIM"])
    thin = emtscope.score(counts, m_genes=["VIM", "NO_GENE_1", "NO_GENE_2"])
    assert thin.unavailable["own_lists"].startswith("only 1 of the 3")


@pytest.mark.parametrize("panel", [False, True])
def test_identical_cells_score_alike_at_any_depth(counts, panel):
    profile = counts.iloc[:, 0]
    if panel:
        profile = profile[profile.index.isin(np.hstack([*emtscope.read_gene_sets("tan2014_tumour").values()]))]
    depths = np.repeat([200, 1600] if panel else [2000, 16000], 150)
    drawn = np.random.default_rng(0).multinomial(depths, profile / profile.sum())
    scores = emtscope.score(
        as_cells(pd.DataFrame(drawn, columns=profile.index)),
        scores=["tan2014_tumour", "hallmark_emt"],
        single_cell=True,
    )
    for name in ["tan2014_tumour"] + ["hallmark_emt"] * (not panel):
        shallow, deep = scores.table[name].to_numpy().reshape(2, -1)
        assert abs(shallow.mean() - deep.mean()) < 3 * shallow.std() / np.sqrt(150)
    assert ("hallmark_emt" in scores.unavailable) == panel


def test_a_targeted_panel_follows_tgf_beta_in_time(reference):
    cells = emtscope.read_expression(reference / "emt-metric" / "A549_TGFB1_em_expr.csv.gz")
    scores = emtscope.score(cells, scores="all")
    days = cells.obs["Time"].astype(str).map({"0d": 0, "8h": 1 / 3, "1d": 1, "3d": 3, "7d": 7})
    assert scores.table["tan2014_tumour"].corr(days, method="spearman") > 0.61
    assert "18 scores from gene lists are not available" in scores.summary()
