from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import emtscope
from emtscope.genes.reference import exon_lengths
from emtscope.scores import catalogue
from emtscope.scores.gs76 import gs76
from emtscope.scores.ks import ks_distances
from emtscope.scores.mu.model import constants, predict

SCORES = ["mu", "gs76", "ks_tumour", "ks_cell_line"]


@pytest.fixture(scope="module")
def expected(counts):
    return emtscope.score(counts).table


def lines(*rows):
    return pd.DataFrame(rows, columns=["CLDN7", "VIM", "CDH1"], index=[f"line {i}" for i in range(len(rows))])


def test_the_metric_by_hand():
    eta = 1.35705632225475 * 6 - 1.95661140686887 * 12.5 / 5.5
    p_e, p_m = 1 / (1 + np.exp(7.87139071184979 - eta)), 1 / (1 + np.exp(0.0412975537779503 + eta))
    row = emtscope.score(lines([6, 12.5, 5.5]), calibration="none").table.iloc[0]
    assert row[["eta", "p_e", "p_m", "mu"]].tolist() == pytest.approx([eta, p_e, p_m, 1 + p_e + p_m])
    assert row["call"] == "E/M"


def test_mu_falls_as_cldn7_rises_and_calls_near_a_border_are_borderline():
    table = predict(np.column_stack([np.linspace(0, 12, 500), np.full(500, 12.0), np.full(500, 6.0)]))
    assert table["mu"].is_monotonic_decreasing
    assert table["call"].unique().tolist() == ["M", "E/M", "E"]
    assert set(table["firmness"][(table["call"] != table["call"].shift()).to_numpy()][1:]) == {"borderline"}
    assert table["firmness"].iloc[-1] == "firm"


@given(st.lists(st.integers(0, 5), min_size=1, max_size=9), st.lists(st.integers(0, 5), min_size=1, max_size=9))
def test_ks_against_the_distribution_functions(epithelial, mesenchymal):
    lead = [np.mean(np.array(epithelial) <= v) - np.mean(np.array(mesenchymal) <= v) for v in range(6)]
    plus, minus = ks_distances(np.array([[*epithelial, np.nan]]), np.array([[np.nan, *mesenchymal]]))
    assert (plus[0], minus[0]) == pytest.approx((max(lead), -min(lead)))


@given(st.integers(0, 1000))
def test_gs76_against_its_definition(seed):
    values = np.random.default_rng(seed).normal(8, 2, (7, 5))
    total = sum(np.corrcoef(gene, values[:, 0])[0, 1] * gene for gene in values.T)
    np.testing.assert_allclose(
        gs76(np.column_stack([values, np.full(7, 3.3)]), values[:, 0], np.ones(7, bool)),
        total - total.mean(),
        atol=1e-9,
    )


def test_scores_recover_the_simulated_state(simulated):
    table, clinical = emtscope.score(simulated[0]).table[SCORES], simulated[1].set_index("sample")
    # The published scores read the whole sample, so the stroma's part is taken off first.
    stroma, truth = np.vander(np.sqrt(clinical["true_stroma"]), 2), clinical["true_emt"]
    table -= stroma @ np.linalg.lstsq(stroma, table, rcond=None)[0]
    assert (table[SCORES].corrwith(truth, method="spearman") * [1, -1, 1, 1] > 0.9).all()


@pytest.mark.parametrize("sample", [0, 5, 11])
def test_a_sample_scores_the_same_alone(counts, expected, sample):
    alone = emtscope.score(counts.iloc[:, [sample]]).table
    single = ["mu", "call", "ks_tumour", "ks_cell_line"]
    assert_frame_equal(alone[single], expected.iloc[[sample]][single], check_exact=True)
    assert "gs76: it is relative to the cohort" in alone["note"].iloc[0]


@settings(max_examples=12)
@given(st.integers(0, 11), st.sampled_from([1e-7, 0.1, 1 / 3, 7, 1000.5]))
def test_scaling_one_sample_s_counts_changes_no_score(counts, expected, sample, factor):
    scaled = counts * np.where(np.arange(12) == sample, factor, 1)
    assert_frame_equal(emtscope.score(scaled).table, expected, atol=1e-9, rtol=0)


def test_order_orientation_and_container_change_nothing(counts, expected):
    from anndata import AnnData

    before = counts.copy()
    for data in (counts.T, counts.iloc[::-1], counts.reset_index(), AnnData(counts.T.astype("float32"))):
        assert_frame_equal(emtscope.score(data).table, expected, atol=1e-9, rtol=0)
    assert_frame_equal(counts, before)


def test_rows_of_one_gene_s_counts_are_summed(counts, expected):
    half = counts.loc[["VIM", "EPCAM", "ACTB"]] // 2
    split = pd.concat([counts.sub(half, fill_value=0), half])
    assert_frame_equal(emtscope.score(split).table, expected, atol=1e-9, rtol=0)


def test_a_missing_predictor_withholds_only_what_needs_it(counts):
    scores = emtscope.score(counts.drop("CLDN7"))
    assert scores.table[["mu", "p_e", "call"]].isna().all(axis=None)
    assert scores.table["note"].str.contains("CLDN7 is missing").all()
    assert scores.table[SCORES[1:]].notna().all(axis=None)


def test_a_missing_value_is_not_a_zero(counts, expected):
    gapped = counts.astype(float)
    gapped.loc["VIM", gapped.columns[0]] = np.nan
    gapped.iloc[:, 1] = np.nan
    gapped.iloc[:, 2] = 0
    table = emtscope.score(gapped).table
    assert "the value of VIM is missing" in table["note"].iloc[0]
    assert table["gs76"].iloc[0] == pytest.approx(
        emtscope.score(counts.drop(columns=counts.columns[1:3])).table["gs76"].iloc[0], abs=2
    )
    assert table[SCORES].iloc[1:3].isna().all(axis=None)
    assert table["mu"].iloc[3:].equals(expected["mu"].iloc[3:])


@pytest.mark.parametrize("shift", [0, 8])
@pytest.mark.parametrize("genes", [slice(None), slice(None, None, 6)])
def test_gene_centred_data_keep_only_76gs(counts, shift, genes):
    logged = np.log2(counts / counts.sum() * 1e6 + 1)
    logged = logged.loc[logged.index[genes].union(pd.Index(["CDH1", "VIM", "CLDN7"])).union(_signature(logged))]
    scores = emtscope.score(logged.sub(logged.mean(axis=1), axis=0) + shift, scale="log2")
    assert scores.available == ["gs76"]
    assert scores.table["note"].str.contains("gene-centred").all()
    np.testing.assert_allclose(scores.table["gs76"], emtscope.score(logged, units="tpm").table["gs76"])


def _signature(data):
    from emtscope.genes.signatures import GS76

    return data.index.intersection([gene.symbol for gene in GS76])


def test_undecidable_units_withhold_what_depends_on_them(simulated):
    data = simulated[0].iloc[:, :60]
    # Some length bias, and no trace of whole counts.
    weakened = data.mul((exon_lengths().reindex(data.index).fillna(3000) / 3000) ** -0.8, axis=0)
    weakened *= np.random.default_rng(0).uniform(0.9, 1.1, data.shape)
    scores = emtscope.score(weakened)
    cpm, tpm = (emtscope.score(weakened, units=units).table for units in ("cpm", "tpm"))
    assert scores.facts.units == "unknown"
    assert (cpm["call"] != tpm["call"]).any()
    assert scores.table["call"].isna().equals(cpm["call"] != tpm["call"])
    assert scores.table["mu"].isna().equals(((cpm["mu"] - tpm["mu"]).abs() > 0.05) | (cpm["call"] != tpm["call"]))
    assert scores.table["note"][scores.table["mu"].isna()].str.contains("units=").all()


def test_cdh1_at_or_below_zero_is_withheld():
    table = emtscope.score(lines([2.3, 14, 0.1], [2.3, 14, 0], [2.3, 14, -0.1]), calibration="none").table
    assert table["mu"].tolist() == pytest.approx([2, np.nan, np.nan], nan_ok=True)
    assert table["note"].iloc[1:].str.contains("CDH1 is at or below 0").all()


def test_offset_undoes_a_shift_and_withholds_outliers(write):
    training = lines([8, 3.6, 12.8], [5.8, 14.1, 3.8], [12.6, 5, 9], [4, 14, 0.4])
    means = {gene: entry["mean"] for gene, entry in constants()["normalizers"].items() if entry}
    scores = emtscope.score(training.assign(**means) + 1.75, calibration="offset")
    assert scores.calibration["offset"] == pytest.approx(1.75)
    np.testing.assert_allclose(scores.table["mu"][:2], emtscope.score(training, calibration="none").table["mu"][:2])
    assert scores.table["note"].iloc[2:].str.contains("outlier").all()
    own = emtscope.score(
        training.assign(**means), calibration="offset", offset_reference={g: m - 1 for g, m in means.items()}
    )
    assert own.calibration["offset"] == pytest.approx(1)
    path = write(pd.Series(means, name="mean").rename_axis("gene").to_frame() - 1)
    from_file = emtscope.score(training.assign(**means), calibration="offset", offset_reference=path)
    assert_frame_equal(from_file.table, own.table)


def test_probes_collapse_by_each_method_s_rule(counts, write):
    logged = np.log2(counts + 4)
    probes = logged.set_axis([f"{i}_at" for i in range(len(logged))])
    genes = pd.Series(logged.index, probes.index, name="symbol").rename_axis("probe")
    # An unspecific probe that reads high must not stand for CDH1.
    probes.loc["208834_x_at"], genes["208834_x_at"] = 15.0, "CDH1"
    scores = emtscope.score(probes, platform=write(genes.to_frame()))
    assert scores.facts.units == "array"
    assert scores.table["mu"].equals(emtscope.score(logged, units="array").table["mu"])
    with pytest.raises(emtscope.NotComputableError, match="platform="):
        emtscope.score(probes)


def test_no_score_at_all_is_an_error(counts, run, write):
    run("score", write(counts.loc[["ACTB", "GAPDH", "VIM"]])).refused("No EMT score", "CLDN7 and CDH1 are missing")


def test_conclusions_travel_with_an_anndata_until_its_values_change(counts, write, expected, tmp_path):
    from anndata import read_h5ad

    emtscope.read_expression(write(counts), units="tpm").write_h5ad(tmp_path / "saved.h5ad")
    data = read_h5ad(tmp_path / "saved.h5ad")
    assert emtscope.score(data[:2]).facts.units == "tpm"
    data.X = np.log2(data.X + 1)
    assert emtscope.score(data).facts.scale == "log2"
    np.testing.assert_allclose(emtscope.score(data).table[SCORES], expected[SCORES], atol=1e-9)


def test_misspelt_options_are_refused(counts):
    with pytest.raises(emtscope.InputError, match="must be one of"):
        emtscope.score(counts, units="TPMs")
    with pytest.raises(TypeError, match="unit"):
        emtscope.score(counts, unit="tpm")


def test_genes_stretched_to_one_range_cannot_be_compared(counts):
    logged = np.log2(counts + 1)
    stretched = logged.sub(logged.min(axis=1), axis=0).div(np.ptp(logged.to_numpy(), axis=1), axis=0)
    assert "mu" in emtscope.score(stretched).unavailable


def test_centred_samples_in_a_sound_cohort_are_withheld(counts):
    logged = np.log2(counts / counts.sum() * 1e6 + 1)
    mixed = logged.copy()
    mixed.iloc[:, :3] = logged.iloc[:, :3].sub(logged.mean(axis=1), axis=0)
    table = emtscope.score(mixed).table
    assert table[SCORES][:3].isna().all(axis=None)
    assert table["note"][:3].str.contains("gene-centred").all()
    assert_frame_equal(table[SCORES][3:], emtscope.score(logged.iloc[:, 3:]).table[SCORES])


@pytest.mark.parametrize("transform", [np.log1p, np.sqrt])
def test_a_code_for_missing_is_not_a_value(counts, transform):
    coded = transform(counts)
    coded.iloc[5, 2] = -999
    with pytest.raises(emtscope.InputError, match=r"-999|negative"):
        emtscope.score(coded)


@pytest.mark.filterwarnings("ignore:Observation names are not unique")
def test_repeated_names_in_an_anndata_keep_their_own_scores(counts, expected):
    from anndata import AnnData

    data = AnnData(counts.T.set_axis(["a", "b"] * 6).astype(float))
    assert data.obs.assign(**emtscope.score(data).table)["mu"].tolist() == expected["mu"].tolist()


def test_numbers_held_as_objects(counts, expected):
    assert_frame_equal(emtscope.score(counts.astype(object)).table, expected)


def test_a_xenograft_s_mouse_cells_keep_their_rows_without_scores(counts):
    from anndata import AnnData

    rng, names = np.random.default_rng(0), counts.index[::3].union(_signature(counts))
    own = rng.multinomial(5000, counts.iloc[:, 0][names] / counts.iloc[:, 0][names].sum(), 12)
    mouse = np.arange(12)[:, None] % 3 == 0
    genes = pd.DataFrame(index=[*("GRCh38_" + names), *("mm10___" + names.str.capitalize())])
    cells = AnnData(np.hstack([own * ~mouse, own * mouse]).astype("float32"), var=genes)
    scores = emtscope.score(cells, scores="gs76", single_cell=True)
    assert scores.table["gs76"].isna().tolist() == mouse.ravel().tolist()
    assert "76GS is withheld for 4 cells, such as 0: a cell of the other species." in scores.summary()


def test_chosen_samples_of_an_anndata_find_their_rows_again(simulated, counts, expected):
    from anndata import AnnData

    data, old = AnnData(counts.T.astype(float)), simulated[1]["age"][:12].to_numpy() > 60
    emtscope.score(data, simulated[1], where="age>60").add_to(data)
    np.testing.assert_allclose(data.obs["emt_mu"], expected["mu"].where(old))


def test_the_manual_s_table_is_that_of_the_declared_scores():
    page = (Path(__file__).parents[2] / "docs" / "scores.md").read_text(encoding="utf-8")
    rows = [line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("| ")]
    for method in catalogue.SCORES:
        *declared, source = next(row[2:] for row in rows if f"`{method.name}`" in row[1])
        assert declared == [
            "{:g} to {:g}".format(*method.limits) if np.isfinite(method.limits).all() else "unbounded",
            "high" if method.direction > 0 else "**low**",
            "the cohort" if method.relative else "the sample alone",
        ]
        assert source.endswith("; ".join(map(str, method.citations)))
