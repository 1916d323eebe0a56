"""Gene-set scores against slow, literal versions of the three methods."""

import math

import numpy as np
import pandas as pd
import pytest
from atlas_cohorts import SETS, cohort
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import emtscope
from emtscope.genes.reference import typical
from emtscope.pathways import cdf
from emtscope.pathways.ranks import rank_genes
from emtscope.pathways.walks import Scorer, membership

VALUES = cohort(40, 0, 0)[0]


def walk(order, weights, inside):
    hit, weights = inside[order], weights[order]
    return np.cumsum(np.where(hit, weights / weights[hit].sum(), -1 / (~hit).sum()))


def slow_score(method, values, inside):
    whole, inside, values = len(values), inside[np.isfinite(values)], values[np.isfinite(values)]
    p, k = len(values), inside.sum()
    if not 0 < k < p or np.ptp(values) == 0:
        return np.nan
    if method == "singscore":
        return (stats.rankdata(values, "min")[inside].mean() - (k + 1) / 2) / (p - k) - 0.5
    if method == "ssgsea":
        ranks = stats.rankdata(values).astype(int)
        return walk(np.argsort(-ranks, kind="stable"), ranks**0.25, inside).sum() * whole / p
    order, weights = np.argsort(-values, kind="stable"), np.empty(p)
    weights[order] = np.abs(np.arange(p, 0, -1) - p / 2)
    if not weights[inside].any():
        return np.nan
    steps = walk(order, weights, inside)
    return max(steps.max(), 0) + min(steps.min(), 0)


def slow_gaussian(gene):
    """With the normal distribution cut off at steps of 0.001, as in R."""
    z = (gene[:, None] - gene[np.isfinite(gene)]) / (np.nanstd(gene, ddof=1) / 4)
    return stats.norm.cdf(np.trunc(z * 1000) / 1000).mean(axis=1)


def shares(log_odds):
    return 1 / (1 + np.exp(-log_odds))


@given(
    arrays(float, (3, 12), elements=st.sampled_from([0, -0.0, 1, 1 + 2**-52, -1, -1 - 2**-52, 9, np.nan, -np.nan])),
    arrays(bool, (3, 12)),
)
@pytest.mark.parametrize("method", ["gsva", "ssgsea", "singscore"])
def test_walks_match_their_definitions_with_ties_and_gaps(method, values, inside):
    sets = membership({str(i): np.flatnonzero(row).tolist() for i, row in enumerate(inside)}, range(12))
    expected = [[slow_score(method, sample, row) for row in inside] for sample in values]
    np.testing.assert_allclose(Scorer(method, sets, np.ones(3)).score(values), expected, atol=1e-12)


def test_ranks_of_ties_and_missing_values():
    ranks = rank_genes(np.array([[5, np.nan, 2, 5, 9], [1, 1, 1, np.nan, 1]]))
    assert [part.tolist() for part in ranks] == [
        [[2, 0, 1, 2, 4], [0] * 5], [[3, 0, 1, 3, 4], [0] * 5], [[2, 0, 4, 3, 1], [0] * 5],
    ]  # fmt: skip


def test_ranks_of_any_size_of_value_and_of_many_near_ties():
    rng = np.random.default_rng(0)
    wide, close = rng.normal(size=3000) * 10.0 ** rng.integers(-300, 300, 3000), 1 + rng.normal(0, 1e-9, 3000)
    values = np.array([wide, close, rng.normal(8, 0.01, 3000), rng.poisson(3, 3000)])
    ranks = rank_genes(values)
    np.testing.assert_array_equal(ranks.lowest, stats.rankdata(values, "min", axis=1))
    np.testing.assert_array_equal(ranks.position, stats.rankdata(-values, "ordinal", axis=1))


@pytest.mark.parametrize(("genes", "tolerance"), [(1, 1e-12), (10**9, 2e-4)], ids=["pairs", "grid"])
def test_gaussian_kernel(genes, tolerance):
    """R's table is off from any smooth kernel by up to half a step times the density, which ties do not average out."""
    rng = np.random.default_rng(0)
    values = np.array([rng.normal(size=300), rng.lognormal(0, 2, 300), np.maximum(rng.normal(size=300), 0)])
    values[0, 5] = np.nan
    found, expected = shares(cdf.Gaussian(genes)(values)), list(map(slow_gaussian, values))
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)
    np.testing.assert_allclose(found[0], expected[0], rtol=0, atol=tolerance / 10)


def test_poisson_kernel_from_rare_to_abundant_genes():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.gamma(3, 1 / 3, (7, 60)) * np.logspace(-1, 5, 7)[:, None]).astype(float)
    counts[3, 0] += 0.4
    expected = stats.poisson.cdf(counts[:, :, None], counts[:, None, :] + 0.5).mean(axis=2)
    np.testing.assert_allclose(shares(cdf.Poisson(counts.max())(counts)), expected, atol=1e-6)


def test_gsva_from_end_to_end_drops_constant_genes():
    values = VALUES.copy()
    values.loc["GENE0"] = 5.0
    result = emtscope.score_pathways(values, SETS, threads=2)
    varying = values.drop("GENE0")
    smoothed = np.array([slow_gaussian(gene) for gene in varying.to_numpy()]).T
    expected = [[slow_score("gsva", row, varying.index.isin(genes)) for genes in SETS.values()] for row in smoothed]
    np.testing.assert_allclose(result.table, expected, atol=1e-9)
    assert result.coverage.set_index("set").loc["first", ["found", "missing"]].tolist() == [39, "GENE0"]


@pytest.mark.parametrize("method", ["ssgsea", "singscore"])
def test_single_sample_methods_ignore_company_and_scale(method):
    before = VALUES.copy()
    together = emtscope.score_pathways(VALUES, SETS, method=method).table
    alone = emtscope.score_pathways(2 ** VALUES.iloc[:, [3]], SETS, method=method).table
    pd.testing.assert_frame_equal(alone, together.iloc[[3]], check_exact=True)
    pd.testing.assert_frame_equal(VALUES, before)


def test_ssgsea_can_be_normalised_as_in_r():
    raw, scaled = (
        emtscope.score_pathways(VALUES, SETS, method="ssgsea", normalise=flag).table for flag in (False, True)
    )
    np.testing.assert_allclose(scaled, raw / np.ptp(raw.to_numpy()))


def test_counts_get_the_kernel_that_corrects_for_depth():
    counts = (2**VALUES).round()
    even, uneven = (emtscope.score_pathways(data, SETS) for data in (counts, counts * np.resize([1, 2], 40)))
    assert even.kernel == "gaussian"
    np.testing.assert_allclose(uneven.table, even.table, atol=1e-3)


def test_a_filter_withholds_the_sets_that_it_skewed(counts):
    kept = counts.loc[typical()["percentile"].nlargest(7000).index]
    sets = {"whole": kept.index[::200], "halved": counts.index[::200]}
    assert emtscope.score_pathways(kept, sets).table.notna().all().tolist() == [True, False]
    assert emtscope.score_pathways(kept, sets, min_coverage=0.1).table.notna().all(axis=None)
    assert emtscope.score_pathways(counts.sample(7000, random_state=0), sets).table.notna().all(axis=None)


def test_counts_are_ranked_by_density_where_lengths_are_given(write):
    counts = (2**VALUES).round()
    lengths = pd.Series(np.random.default_rng(0).uniform(500, 5000, len(counts)), counts.index, name="length")
    given = emtscope.score_pathways(counts, SETS, method="singscore", gene_lengths=write(lengths.to_frame()))
    divided = emtscope.score_pathways(counts.div(lengths, axis=0) * 1000, SETS, method="singscore")
    np.testing.assert_allclose(given.table, divided.table)


@pytest.mark.parametrize("method", ["gsva", "ssgsea", "singscore"])
def test_what_cannot_be_scored_is_withheld(method):
    values = VALUES.copy()
    values.iloc[:, 0] = 3.0
    values.loc[SETS["quiet"], values.columns[1]] = np.nan
    sets = SETS | {"one": ["GENE7"], "absent": ["NOTHING"], "thin": ["GENE1", *(f"NO{i}" for i in range(20))]}
    result = emtscope.score_pathways(values, sets, method=method)
    assert result.table.isna().sum().tolist() == [1, 1, 2, 1, 1, 40, 40]
    assert "No scores for absent" in result.notes[0]
    assert "under 10%" in result.coverage["note"].iloc[-1]


def test_the_command_writes_scores_coverage_and_a_report(run, write):
    gmt = write("".join(f"{name}\tna\t" + "\t".join(genes) + "\n" for name, genes in SETS.items()), "sets.gmt")
    done = run("pathways", write(VALUES), "--sets", f"{gmt},set-erpr", report=True)
    np.testing.assert_allclose(done.table("pathways")[list(SETS)], emtscope.score_pathways(VALUES, SETS).table)
    assert done.table("pathway_coverage")["found"].tolist() == [40, 30, 20, 20, 0]
    assert "Scored 4 of 5 gene sets in 40 samples" in done.said
    assert (done.folder / "pathway_heatmap.pdf").exists()


@pytest.mark.parametrize(
    ("values", "keywords", "words"),
    [
        (VALUES, {"sets": "set-erpr"}, "No gene set can be scored.*SET_ERPR"),
        (VALUES, {"sets": {"all": VALUES.index}}, "no other genes"),
        (VALUES, {"sets": {"sample": ["GENE1"]}}, "Rename"),
        (VALUES.iloc[:, :2], {}, "2 samples.*singscore"),
        (VALUES, {"kernel": "poisson"}, "needs unlogged counts"),
        (VALUES, {"method": "ssgsea", "kernel": "gaussian"}, "belongs to"),
        (VALUES, {"normalise": True}, "belongs to"),
        (VALUES, {"min_coverage": math.nan}, "from 0 to 1"),
        (VALUES.sub(VALUES.mean(axis=1), axis=0), {"method": "singscore"}, "gene-centred.*gsva"),
        (VALUES.set_axis([f"{1000 + i}_at" for i in range(400)]), {}, "platform="),
    ],
)
def test_unsuitable_input_is_refused(values, keywords, words):
    with pytest.raises(emtscope.EmtscopeError, match=words):
        emtscope.score_pathways(values, **{"sets": SETS} | keywords)


def test_missing_values_do_not_shrink_ssgsea():
    ordered = VALUES.iloc[:, 0].sort_values()
    gapped = pd.DataFrame({"whole": ordered, "gaps": ordered.mask(np.arange(len(ordered)) % 4 == 0)})
    scores = emtscope.score_pathways(gapped, {"top": ordered.index[-80:].tolist()}, method="ssgsea").table["top"]
    assert scores["gaps"] == pytest.approx(scores["whole"], rel=0.01)


@pytest.mark.parametrize(
    "text", ["A\tESR1\tPGR\tGATA3\nB\tVIM\tFN1\tZEB1\n", "A\tB\tC\nESR1\tVIM\tMKI67\nPGR\tFN1\tTOP2A\n"]
)
def test_sets_without_descriptions_or_in_columns_are_refused(write, text):
    with pytest.raises(emtscope.InputError, match="where a GMT file describes"):
        emtscope.read_gene_sets(write(text, "sets.gmt"))
