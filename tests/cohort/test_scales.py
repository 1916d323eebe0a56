"""A scale is concluded from evidence or asked for, and qPCR cycles are never taken for expression."""

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.cohort.load import read_values
from emtscope.genes import signatures
from emtscope.genes.reference import typical

SCORES = ["gs76", "ks_tumour", "ks_cell_line"]


@pytest.fixture(scope="module")
def cpm(counts):
    return counts / counts.sum() * 1e6


@pytest.fixture(scope="module")
def panel(cpm):
    return np.log2(cpm[cpm.index.isin([*(gene.symbol for gene in signatures.GS76), "ACTB", "GAPDH"])] + 1).round(2)


def scale_of(path, **options):
    return emtscope.read_expression(path, **options).uns["emtscope"]["scale"]


@pytest.mark.parametrize("cycles", [34, 12])
def test_cycles_stop_and_are_scored_as_their_log2_values(run, write, panel, cycles):
    path = write(cycles - panel)
    run("score", path).refused("--scale ct")
    ours = run("score", path, "--scale", "ct").table("scores")
    np.testing.assert_allclose(ours[SCORES], emtscope.score(panel, scale="log2").table[SCORES], atol=1e-9)


def test_delta_delta_cycles_are_told_by_the_file_s_name(run, write, panel):
    ratios = panel.sub(panel.mean(axis=1), axis=0)
    path = write(-ratios, "emt_ddCt.tsv")
    run("score", path).refused("--scale ct")
    ours = run("score", path, "--scale", "ct").table("scores")["gs76"]
    np.testing.assert_allclose(ours, emtscope.score(ratios, scale="log2").table["gs76"], atol=1e-9)
    np.testing.assert_allclose(
        run("score", write(ratios, "DCT_knockdown.tsv")).table("scores")["gs76"], ours, atol=1e-9
    )


def test_a_few_genes_are_told_by_their_range_and_many_by_their_order(run, write, panel, cpm):
    run("convert", write(34 - panel.iloc[:4].T)).refused("--scale ct")
    many = np.log2(cpm.iloc[::100] + 1)
    run("convert", write(12 - many)).refused("--scale ct")
    assert scale_of(write(many + 20)) == "log2"
    run("convert", write(2**panel), "--scale", "ct").refused("not look like a table of cycle thresholds")


@pytest.mark.parametrize("word", ["Undetermined", "No Ct", 999, 0])
def test_a_well_without_signal_is_the_lowest_level(run, write, word):
    cycles = pd.DataFrame({"a": [word, 20.5, 31, word], "b": [word, 25, np.nan, 30]}, ["ZEB1", "VIM", "CDH1", "FN1"])
    run("convert", write(cycles)).refused("--scale ct")
    expected = [[0, 19.5, 9, 0], [0, 15, np.nan, 10]]
    np.testing.assert_array_equal(emtscope.read_expression(write(cycles), scale="ct").X, expected)
    np.testing.assert_array_equal(read_values(cycles, {"scale": "ct"}).values, expected)


def test_a_long_export_with_replicate_wells(run, write):
    rows = [
        (f"{sample}{gene}{i}", sample, gene, 20.5 + i + len(gene))
        for sample in "ab"
        for gene in ("VIM", "CDH1")
        for i in (0, 1)
    ]
    path = write(pd.DataFrame(rows, columns=["Well", "Sample Name", "Target Name", "CT"]))
    assert emtscope.read_expression(path, scale="ct").to_df().loc["b"].tolist() == [16.5, 15.5, 15.5, 14.5]


def test_low_values_mean_log10_only_beside_abundant_genes(run, write, cpm):
    weak = cpm[cpm.max(axis=1) < 120].iloc[:400] * 1.0137
    for genes in (400, 60):
        run("convert", write(np.log2(weak.iloc[:genes] + 0.7).clip(lower=0).round(3))).refused("--scale log2")
    every_30th = cpm[cpm.index.isin(typical().index)].iloc[::30]
    assert scale_of(write(np.log10(every_30th + 1.5))) == "log10"
    assert scale_of(write(np.log2(every_30th + 1.5) - 14)) == "log2"


@pytest.mark.parametrize(("scale", "base"), [("ln", np.e), ("log2", 2)])
def test_the_base_of_filtered_tpm(write, cpm, scale, base):
    tpm = cpm.iloc[:, :4].mul(np.random.default_rng(0).lognormal(0, 0.5, len(cpm)), axis=0)
    assert scale_of(write(np.log(tpm / tpm.sum() * 7e5 + 1) / np.log(base))) == scale


@pytest.mark.parametrize("length_weight", [1.0, 0.4, 0.3])
@pytest.mark.parametrize("rows", [np.any, np.all])
def test_counts_without_their_zeros_are_scaled_for_depth(counts, length_weight, rows):
    rates = (counts + 2).mul(length_weight ** typical()["length_class"].reindex(counts.index, fill_value=0), axis=0)
    depth = np.resize([8e6, 32e6], counts.shape[1])
    drawn = pd.DataFrame(np.random.default_rng(0).poisson(rates / rates.sum() * depth), counts.index, counts.columns)
    drawn = drawn[rows(drawn > 0, axis=1)]
    ours = emtscope.score(drawn)
    assert ours.facts.units != "array"
    assert ours.table["gs76"].corr(emtscope.score(drawn, units="umi").table["gs76"]) > 0.98


@pytest.mark.parametrize("file", ["breast/gse31448_log2.tsv.gz", "colorectal/gse24549_log2.tsv.gz"])
def test_an_array_in_natural_logarithms_is_not_taken_for_log2(reference, file):
    array = pd.read_csv(reference / file, sep="\t", index_col=0, usecols=range(6))
    assert emtscope.convert(array).facts.scale == "log2"
    with pytest.raises(emtscope.InputError, match="suits natural logarithms"):
        emtscope.convert(array * np.log(2))


def test_an_array_less_its_background_keeps_the_genes_that_read_negative():
    rng, usual = np.random.default_rng(0), typical()["percentile"]
    values = pd.DataFrame(2 ** (14 * usual.to_numpy()[:, None]) + rng.normal(0, 50, (len(usual), 12)), usual.index)
    values = values.round().add_prefix("s")
    values.iloc[0] = [*(rng.normal(-100, 20, 6)), *(rng.normal(900, 50, 6))]
    assert emtscope.read_expression(values).uns["emtscope"]["units"] == "array"
    kinds = pd.DataFrame({"kind": ["off"] * 6 + ["on"] * 6}, values.columns)
    assert emtscope.compare(values, kinds, group="kind").genes.set_index("feature").at[usual.index[0], "q"] < 0.001
