"""The one gene matrix against a slow twin, and the one matcher of gene lists."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from emtscope.cohort.failed_samples import flat_samples, incomplete_samples
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import gene_matrix, genes_of, with_own_names
from emtscope.cohort.load import read_values
from emtscope.genes.signatures import Gene

GENES = st.sampled_from(["VIM", "CDH1", "ZEB1", "EPCAM"])


def cohort_of(names, **options):
    table = pd.DataFrame(np.arange(1.0, 3 * len(names) + 1).reshape(-1, 3), names, list("abc"))
    return read_values(table, {"units": "tpm", "scale": "linear", "orientation": "genes-in-rows", **options})


@pytest.fixture(scope="module")
def small():
    return cohort_of(["VIM", "TACSTD1", "novel1", "ENSG00000039068.19"])


@given(
    rows=st.lists(st.tuples(GENES, st.sampled_from(["1_at", "2_AT", "3_x_at"])), min_size=1, max_size=9),
    wanted=st.lists(GENES, max_size=5),
    probes=st.dictionaries(GENES, st.sampled_from(["2_at", "3_x_at", ""])),
    rule=st.sampled_from(["mean", "highest", "highest-mean"]),
    units=st.sampled_from(["array", "tpm"]),
    sum_reads=st.booleans(),
)
def test_each_column_is_its_gene_alone(small, rows, wanted, probes, rule, units, sum_reads):
    values = np.random.default_rng(len(rows)).uniform(1, 99, (3, len(rows)))
    features = pd.DataFrame(rows, columns=["gene", "feature"]).set_index("feature")
    cohort = replace(small, values=values, features=features, facts=replace(small.facts, units=units))
    matrix = gene_matrix(cohort, wanted, rule, probes=probes, sum_reads=sum_reads)
    assert matrix.shape == (3, len(wanted))
    for gene, column in zip(wanted, matrix.T, strict=True):
        own = [i for i, row in enumerate(rows) if row[0] == gene]
        if gene in probes:
            named = [i for i in own if rows[i][1].lower() == probes[gene]]
            own = named or [i for i in own if "_x_" not in rows[i][1]] or own
        if not own:
            assert np.isnan(column).all()
            continue
        block = values[:, own]
        by_rule = {"mean": block.mean(1), "highest": block.max(1), "highest-mean": block[:, block.mean(0).argmax()]}
        np.testing.assert_allclose(column, block.sum(1) if units == "tpm" and sum_reads else by_rule[rule])


def test_unknown_features_can_stand_under_their_own_names(small):
    assert genes_of(small).tolist() == ["VIM", "EPCAM", "CDH1"]
    assert genes_of(with_own_names(small)).tolist() == ["VIM", "EPCAM", "novel1", "CDH1"]
    array = replace(small, facts=replace(small.facts, identifiers="probe"))
    assert "novel1" not in genes_of(with_own_names(array))
    assert "novel1" in genes_of(with_own_names(array, every_feature=True))


def test_a_list_finds_genes_by_feature_old_name_or_identifier(small):
    listed = ["ZEB1", "ENSG00000039068.19", "7431", "", "NOVEL1", Gene("EPCAM", "TACSTD1")]
    found = {"ENSG00000039068.19": "CDH1", "7431": "VIM", listed[-1]: "EPCAM"}
    assert list(match_genes(listed, small).items()) == list(found.items())
    assert match_genes(listed, with_own_names(small)) == found | {"NOVEL1": "novel1"}


def test_names_kept_as_written_match_only_a_papers_own_spelling():
    kept = cohort_of(["VIM", "TACSTD1"], keep_ids=True)
    assert match_genes(["EPCAM", "7431", "VIM"], kept) == {"VIM": "VIM"}
    assert list(match_genes([Gene("EPCAM", "TACSTD1"), Gene("EPCAM", "EPCAM")], kept).values()) == ["TACSTD1"]


def test_failed_samples(small):
    cohort = replace(small, values=np.array([[1, 2, 3, np.nan], [0, 0, 0, 0], [1, 2, np.nan, np.nan], [np.nan] * 4]))
    assert flat_samples(cohort).tolist() == [False, True, False, True]
    assert incomplete_samples(cohort).tolist() == [False, False, True, True]
