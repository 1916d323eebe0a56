import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy.stats import rankdata, spearmanr

import emtscope
from emtscope.genes.reference import exon_lengths
from emtscope.genes.tables import orthologs
from emtscope.scores.cancer.model import Background, background, network
from emtscope.scores.cancer.report import QUESTION, findings
from emtscope.scores.cancer.spread import cancer_spread
from emtscope.scores.method import Scored

COLUMNS = ["cancer_emt", "cancer_emt_sd", "cancer_share"]


def scored(values, **options):
    return emtscope.score(values, **options).table[COLUMNS]


def reasons(values, **options):
    return emtscope.score(values, **options).remarks["cancer_emt"]


@pytest.fixture(scope="module")
def tumours():
    """Counts of eight tumours, from epithelial to mesenchymal, that need no reference data."""
    genes, rng = background().table, np.random.default_rng(0)
    genes = genes[genes.index.isin(exon_lengths().index)]
    way = genes["list"].map({"epithelial": -1, "mesenchymal": 1}).fillna(0)
    logged = (
        genes[["typical"]].to_numpy() + np.outer(way, np.linspace(-1.5, 0.5, 8)) + rng.normal(0, 0.3, (len(way), 8))
    )
    reads = (2 ** logged.clip(0) - 1) * exon_lengths()[genes.index].to_numpy()[:, None]
    return pd.DataFrame(rng.poisson(reads / reads.sum(axis=0) * 2e7), genes.index).add_prefix("tumour ")


@pytest.fixture(scope="module")
def tpm(tumours):
    rates = tumours.div(exon_lengths()[tumours.index], axis=0)
    return rates / rates.sum() * 1e6


@pytest.fixture(scope="module")
def expected(tumours):
    table = scored(tumours)
    assert table["cancer_emt"].is_monotonic_increasing
    assert np.ptp(table["cancer_emt"]) > 2 * table["cancer_emt_sd"].max()
    return table


@pytest.fixture(scope="module")
def pancreas(reference):
    """Xenografts and cultured fibroblasts of a study that was not fitted, per million."""
    table = pd.read_csv(reference / "cancer-cells/pancreas_moffitt_human.tsv.gz", sep="\t", index_col=0)
    return table.filter(like="PDX"), table.filter(like="CAF")


@settings(max_examples=30)
@given(st.lists(st.sampled_from([0, 0, 1, 2, 3.5, 9, np.nan]), min_size=12, max_size=12))
def test_a_gene_gets_the_typical_value_at_its_rank_among_the_genes_present(sample):
    sample, typical = np.array(sample, float), np.arange(12.0) ** 2
    genes = Background(pd.DataFrame({"typical": typical, "list": ["", "x"] * 6, "marker": ""}))
    held, slow = ~np.isnan(sample), np.full(12, np.nan)
    if held.any():
        slow[held] = np.interp(rankdata(sample[held]) - 1, np.arange(held.sum()), typical[held])
    np.testing.assert_allclose(genes.normalised(sample[None])[0], slow[1::2])


def test_missing_genes_get_their_conditional_mean():
    fitted, rng = network(), np.random.default_rng(0)
    inputs, gone = fitted.centre + rng.normal(size=len(fitted.centre)), rng.random(len(fitted.centre)) < 0.4
    covariance = fitted.axes @ fitted.axes.T + np.eye(len(gone))
    slow = covariance[gone][:, ~gone] @ np.linalg.solve(covariance[~gone][:, ~gone], (inputs - fitted.centre)[~gone])
    filled = fitted.filled(np.where(gone, np.nan, inputs)[None])[0]
    np.testing.assert_allclose(filled[gone], fitted.centre[gone] + slow)
    np.testing.assert_allclose(filled[~gone], inputs[~gone])


def test_a_tumour_reads_the_same_alone(tumours, expected):
    for name in tumours.columns[::7]:
        assert_frame_equal(scored(tumours[[name]]), expected.loc[[name]], atol=1e-9, rtol=0)


def test_units_logarithms_and_the_order_of_genes_do_not_matter(tumours, tpm, expected):
    cpm = tumours / tumours.sum() * 1e6
    for values in (cpm, np.log2(cpm + 1), tpm[::-1], np.log2(tpm + 1)):
        assert_frame_equal(scored(values), expected, atol=1e-3, rtol=0)


def test_an_array_s_gene_is_its_highest_probe(tpm, expected, write):
    logged = np.log2(tpm + 1) + 3
    probes = pd.concat([logged, (logged[::3] * 0.5 + 1)])
    names = pd.Index([f"{200000 + row}_at" for row in range(len(probes))], name="ID")
    platform = write(pd.DataFrame({"ID": names, "Gene Symbol": probes.index}))
    assert_frame_equal(scored(probes.set_axis(names), platform=platform), expected, atol=1e-3, rtol=0)


def test_missing_genes_are_not_taken_for_silent_ones(tpm, expected):
    kept = np.random.default_rng(0).random(len(tpm)) < 0.7
    assert (scored(tpm[kept])["cancer_emt"] - expected["cancer_emt"]).abs().max() < 0.25
    gaps = tpm.copy()
    gaps.iloc[~kept, 0] = np.nan
    assert_frame_equal(scored(gaps), pd.concat([scored(tpm[kept])[:1], expected[1:]]), atol=1e-3, rtol=0)


def test_too_few_genes_withhold_it(tpm):
    markers = background().table.query("marker != ''").index
    assert reasons(tpm.drop(markers[:80], errors="ignore")).str.contains("of the 150 stromal marker genes").all()
    assert reasons(tpm[tpm.index.isin(background().panel.index)]).str.contains("needs 5,000").all()
    damaged = tpm.copy()
    damaged.loc[damaged.index.isin(markers[:80]), "tumour 0"] = np.nan
    damaged["tumour 1"] *= damaged["tumour 1"].rank(ascending=False) < 4000
    found = emtscope.score(damaged)
    assert found.table[COLUMNS].isna().sum(axis=1).tolist() == [3, 3, 0, 0, 0, 0, 0, 0]
    assert "under half" in found.remarks["cancer_emt"].iloc[0]
    assert "detected" in found.remarks["cancer_emt"].iloc[1]


def test_gene_centred_data_are_withheld(tpm):
    logged = np.log2(tpm + 1)
    assert reasons(logged.sub(logged.mean(axis=1), axis=0)).str.contains("gene-centred").all()


def test_a_mouse_is_read_by_its_orthologs_and_a_xenograft_by_its_human_genes(tpm, expected):
    names = {human: mouse.capitalize() for mouse, human in orthologs("mouse_symbol").items() if human}
    shared = tpm[tpm.index.isin(names)]
    mouse = emtscope.score(shared.rename(names))
    assert_frame_equal(mouse.table[COLUMNS], scored(shared), atol=0.01, rtol=0)
    assert "human cancer cells only" in findings(mouse.table, mouse.scored["cancer_emt"], "sample")[0].detail
    host = shared.rename(names).iloc[:, ::-1].set_axis(tpm.columns, axis=1)
    both = pd.concat([tpm.rename("GRCh38_{}".format), host.rename("mm10_{}".format)])
    assert_frame_equal(scored(both, units="tpm"), expected, atol=1e-3, rtol=0)


def test_cell_lines_keep_the_columns_but_are_not_asked_about_their_cancer_cells(tumours, expected):
    lines = emtscope.score(tumours, sample_type="cell-line")
    assert_frame_equal(lines.table[COLUMNS], expected)
    assert "cancer_emt" not in lines.main
    assert "The cancer cells of the 8 samples" in emtscope.score(tumours).summary()
    assert "The cancer cells of" not in lines.summary()


def test_it_follows_the_cancer_cells_through_stroma_that_misleads_ks(pancreas):
    (grafts, fibroblasts), lists = pancreas, background().table["list"]
    logged, share = np.log2(grafts + 1).groupby(lists).mean(), np.random.default_rng(0).uniform(0.4, 0.95, 37)
    truth = logged.loc["mesenchymal"] - logged.loc["epithelial"]
    table = emtscope.score(grafts * share + np.outer(fibroblasts.mean(axis=1), 1 - share)).table
    assert spearmanr(table["cancer_emt"], truth)[0] > 0.72 > 0.5 > spearmanr(table["ks_tumour"], truth)[0]
    assert spearmanr(table["cancer_share"], share)[0] > 0.9
    assert spearmanr(table["cancer_emt_sd"], share)[0] < 0


def test_fibroblasts_are_not_taken_for_mesenchymal_cancer_cells(pancreas, reference):
    assert scored(pancreas[1])["cancer_emt"].isna().all()
    lines = pd.read_csv(reference / "cancer-cells/breast_lines_marcotte.tsv.gz", sep="\t", index_col=0)
    line, stroma = lines[["mdamb436"]].align(pancreas[1].mean(axis=1), join="inner", axis=0)
    found = emtscope.score(line.assign(mixed=0.6 * line["mdamb436"] + 0.4 * stroma))
    assert found.table["cancer_emt"].iloc[0] > 0
    assert "cannot be told from stroma" in found.remarks["cancer_emt"]["mixed"]


def test_a_sample_of_few_cancer_cells_keeps_only_its_share(pancreas, reference):
    cells = pd.read_csv(reference / "cancer-cells/cells_breast_wu.tsv.gz", sep="\t", index_col=0)
    kinds = pd.read_csv(reference / "cancer-cells/samples.tsv", sep="\t").query("file == 'cells_breast_wu'")
    stroma = cells[kinds.query("kind in ['fibroblast', 'myeloid']")["sample"]].mean(axis=1)
    grafts, stroma = pancreas[0].iloc[:, :5].align(stroma, join="inner", axis=0)
    found = emtscope.score((0.05 * grafts).add(0.95 * stroma, axis=0), units="tpm")
    assert found.remarks["cancer_emt"].str.contains("under 20% of the RNA").all()
    assert found.table[["cancer_emt", "cancer_emt_sd"]].isna().all(axis=None)
    assert (found.table["cancer_share"] < 0.2).all()


def answer(states, normal=()):
    table = pd.DataFrame({"cancer_emt": states, "cancer_emt_sd": 0.4, "cancer_share": 0.7}).rename("t{}".format)
    details = {"normal": pd.Index(normal), "species": "human"}
    (finding,) = findings(table, Scored(np.array(states), np.array([]), details=details), "tumour")
    assert finding.question == QUESTION
    return f"{finding.headline} {finding.detail}"


@pytest.mark.parametrize(
    ("states", "normal", "words"),
    [
        ([-4, -4.1, -3.9, np.nan], [], "the 3 tumours do not differ measurably in EMT: their scores vary less"),
        ([-4, -3, -2.9, -2, -1], [], "more mesenchymal than the median in 2, and more epithelial in 1"),
        ([-4] * 40 + [-2], [], "Clearly apart from the median: t40."),
        ([-4, -4.1, 0], ["t2"], "the 2 tumours do not differ measurably"),
        ([-4, -1], ["t0", "t1"], "normal epithelium, not cancer cells"),
        ([-3], [], "-3.00 (90% interval ± 0.66), which can be read only beside other tumours"),
    ],
)
def test_the_answer_claims_only_what_the_uncertainty_allows(states, normal, words):
    assert words in answer(states, normal)


def test_the_spread_is_set_against_the_root_mean_square_uncertainty():
    spread = cancer_spread(pd.DataFrame({"cancer_emt": [0, 1, 2, np.nan], "cancer_emt_sd": [1, 1, 5, 9]}))
    assert (spread.tumours, spread.sd, spread.uncertainty, spread.measurable) == (3, 1, 3, False)


def test_scoring_needs_neither_scipy_nor_numba(tumours, write):
    code = (
        "import sys, emtscope; assert emtscope.score(sys.argv[1]).table['cancer_emt'].count() == 8; "
        "assert not {'scipy', 'numba', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, write(tumours)], check=True)
