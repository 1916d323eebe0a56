"""Samples of different units or batches are never pooled unsaid, and biology is not taken for a batch."""

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope.cohort.detect.batch_search import find_batches
from emtscope.cohort.load import read_values
from emtscope.genes.reference import typical

SCORES = ["mu", "gs76", "ks_tumour"]


@pytest.fixture(scope="module")
def cpm(simulated):
    counts = simulated[0].iloc[:, :24]
    return counts / counts.sum() * 1e6


@pytest.fixture(scope="module")
def tpm(cpm):
    rates = cpm.div(2.5 ** typical()["length_class"].reindex(cpm.index, fill_value=0), axis=0)
    return rates / rates.sum() * 1e6


@pytest.fixture(scope="module")
def arrays(cpm):
    """Two cohorts on platforms whose probes bind differently."""
    rng = np.random.default_rng(0)
    return [np.log2(cpm.iloc[:, at : at + 12] + 8).add(rng.normal(0, 0.9, len(cpm)), axis=0) for at in (0, 12)]


def beside(first, second, at=12):
    return pd.concat([first.iloc[:, :at], second.iloc[:, at:]], axis=1)


def batches(table, **options):
    return np.bincount(find_batches(read_values(table, options))[0])[1:].tolist()


@pytest.mark.parametrize("logged", [False, True])
def test_cpm_beside_tpm(run, write, cpm, tpm, logged):
    mixed = np.log2(beside(cpm, tpm, 4) + 1) if logged else beside(cpm, tpm, 4)
    groups = write(pd.DataFrame({"sample": mixed.columns, "arm": ["a"] * 4 + ["b"] * 20}), "arms.tsv")
    run("compare", write(mixed), "--clinical", groups, "--group", "arm").refused(
        "long genes", "4 samples", "20 samples"
    )
    for batch, alone in ((1, mixed.iloc[:, :4]), (2, mixed.iloc[:, 4:])):
        ours = run("score", write(mixed), "--where", f"detected_batch={batch}").table("scores")
        np.testing.assert_allclose(ours[SCORES], emtscope.score(alone).table[SCORES])


@pytest.mark.parametrize("join", ["files", "inner", "outer"])
def test_two_cohorts_stop_and_the_ways_out_work(run, write, arrays, join):
    first, second = arrays[0].iloc[500:], arrays[1].iloc[:-500]
    pasted = [first, second] if join == "files" else [pd.concat([first, second], axis=1, join=join)]
    paths = [write(table, f"{i}.tsv") for i, table in enumerate(pasted)]
    run("study", *paths).refused("2 batches", "--where detected_batch=1", "--pool")
    assert run("convert", *paths, out="converted").table("samples")["detected_batch"].tolist() == [1] * 12 + [2] * 12
    alone = emtscope.score(second.iloc[500:] if join == "inner" else second).table[SCORES]
    np.testing.assert_allclose(run("score", *paths, "--where", "detected_batch=2").table("scores")[SCORES], alone)
    assert "may be technical" in run("score", *paths, "--pool").said


def test_two_panels_with_few_genes_in_common_stop(run, write, arrays):
    panels = write(arrays[0].iloc[:100], "a.tsv"), write(arrays[1].iloc[40:5000], "b.tsv")
    run("score", *panels, "--units", "array").refused("2 batches", "values in only one")


def test_python_stops_too(arrays, write):
    pasted = pd.concat(arrays, axis=1)
    data = emtscope.read_expression(write(pasted))
    for given in (pasted, data):
        with pytest.raises(emtscope.InputError, match="2 batches"):
            emtscope.score(given)
    assert len(emtscope.score(data, pool=True).table) == 24
    assert len(emtscope.score(data[data.obs["detected_batch"] == 1]).table) == 12
    assert len(emtscope.run_study(pasted, where=["detected_batch=2"]).scores.table) == 12


def test_samples_that_differ_by_a_factor_are_scaled_or_stop(simulated, cpm, tpm):
    for mixed, units in ((beside(tpm / 3, tpm), "tpm"), (beside(simulated[0], cpm), "cpm")):
        ours, expected = emtscope.score(mixed), emtscope.score(tpm if units == "tpm" else cpm)
        # Rounding breaks a few ties among the ranks.
        np.testing.assert_allclose(ours.table[SCORES], expected.table[SCORES], atol=1e-4)
        assert "scaled to a million" in ours.facts.notes[0]
    assert batches(beside(np.log2(tpm / 3 + 1), np.log2(tpm + 1))) == [12, 12]
    logged = np.log2(tpm + 1)
    assert read_values(beside(logged.sub(logged.mean(axis=1), axis=0), logged, 15), {}).facts.batches
    assert batches(beside(np.log(tpm + 1), np.log2(tpm + 1))) == [12, 12]


def test_depth_normal_tissue_and_a_split_into_files_are_no_batches(simulated, write):
    counts = simulated[0].iloc[:, -24:]
    assert batches(
        beside(counts, pd.DataFrame(np.random.default_rng(0).binomial(counts, 0.1), counts.index, counts.columns))
    ) == [24]
    facts = read_values(
        [write(counts.iloc[:, :18], "tumours.tsv"), write(counts.iloc[:, 18:], "normals.tsv")], {}
    ).facts
    assert not facts.batches
    assert "one cohort" in facts.notes[0]


@pytest.fixture(scope="module")
def real(reference):
    return lambda name: pd.read_csv(next(reference.glob(f"*/{name}.tsv.gz")), sep="\t", index_col=0)


@pytest.mark.parametrize(
    "name",
    [
        "tcga_coad_counts", "gse50760_counts", "gse17538_log2", "gse24549_log2", "tcga_brca_counts", "gse31448_log2",
        "hpa_cell_lines_tpm", "nci60_rnaseq_log2fpkm", "breast_lines_counts", "pancreas_moffitt_human", "pdx_crc",
        "cells_breast_wu", "cells_normal_hpa", "lcm_ovary_gse9899", "gse17708_log10", "tgfb_foroutan",
    ],
)  # fmt: skip
def test_real_cohorts_are_one_batch_even_in_two_files(reference, name):
    cohort = read_values(list(reference.glob(f"*/{name}.tsv.gz")), {})
    assert not cohort.facts.batches
    cohort.samples["expression_file"] = np.arange(len(cohort.samples)) < len(cohort.samples) / 2
    assert not find_batches(cohort)[1]


@pytest.mark.parametrize(
    ("first", "second"),
    [("gse17538_log2", "gse24549_log2"), ("gse3143_log2", "gse31448_log2"), ("tcga_brca_counts", "gse50760_counts")],
)
def test_real_cohorts_pasted_together(real, first, second):
    a, b = real(first), real(second)
    assert batches(pd.concat([a, b], axis=1, join="inner")) == [a.shape[1], b.shape[1]]


def test_the_cpm_of_degraded_rna_stays_with_cpm(real):
    counts = real("tcga_brca_counts").iloc[:, :60]
    cpm, tpm = (emtscope.convert(counts, to=units).expression for units in ("cpm", "tpm"))
    tpm.iloc[:, ::2] = cpm.iloc[:, ::2]
    assert find_batches(read_values(tpm, {}))[0].tolist() == [1, 2] * 30
