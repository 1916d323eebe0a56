from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import read_values
from emtscope.genes.reference import exon_lengths


@pytest.fixture(scope="module")
def reads():
    genes = exon_lengths().index[::20]
    return pd.DataFrame(np.random.default_rng(0).poisson(np.geomspace(0.3, 900, len(genes)), (4, len(genes))).T, genes)


def per_million(table):
    return table / table.sum() * 1e6


def test_lengths_are_those_of_gencode_36():
    # As the GDC's counts and FPKM of TCGA-AA-3837 imply; NEAT1 codes for no protein.
    assert exon_lengths()[["A1BG", "A1CF", "NEAT1"]].tolist() == pytest.approx([4000, 9603, 22767], rel=1e-3)


@pytest.mark.parametrize("units", ["counts", "cpm"])
@pytest.mark.parametrize("scale", ["linear", "log2"])
@pytest.mark.parametrize("keep_ids", [False, True])
def test_counts_and_cpm_become_tpm_or_fpkm(reads, units, scale, keep_ids):
    values = reads if units == "counts" else per_million(reads)
    values = values if scale == "linear" else np.log2(values + 1)
    cohort = read_values(values, {"units": units, "scale": scale, "keep_ids": keep_ids})
    rates = per_million(reads).div(exon_lengths()[reads.index], axis=0) * 1e3
    np.testing.assert_allclose(correct_for_length(cohort, "fpkm")[0].values.T, rates, atol=1e-9)
    np.testing.assert_allclose(correct_for_length(cohort)[0].values.T, per_million(rates), atol=1e-9)


@pytest.mark.parametrize("units", ["umi", "tpm", "fpkm", "array"])
def test_units_without_length_bias_stay(reads, units):
    cohort = read_values(reads, {"units": units})
    assert correct_for_length(cohort)[0] is cohort


def test_a_panel_of_whole_numbers_may_count_molecules(reads):
    panel = read_values(reads.iloc[-700:], {})
    assert panel.facts.units == "counts"
    assert correct_for_length(panel)[0] is panel


def test_own_lengths_come_first_and_no_gene_is_lost():
    cohort = read_values(pd.DataFrame({"a": [5, 6, 7]}, ["VIM", "A1BG", "not_a_gene"]), {"units": "counts"})
    for own, expected in ((1000, 1000), (90_000, exon_lengths()["VIM"])):
        features = cohort.features.assign(length=[own, np.nan, 0])
        corrected = correct_for_length(replace(cohort, features=features))[0]
        assert corrected.features["length"].tolist() == [expected, 4000, exon_lengths().median()]
