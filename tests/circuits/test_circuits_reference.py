"""Against runs of RACIPE-1.0, and mixtures of public cell lines."""

import gzip

import numpy as np
import pandas as pd
import pytest
from networks import all_stable, replayed
from scipy.stats import ks_2samp

import emtscope
from emtscope.circuits.plan import load_network
from emtscope.circuits.scaling import NCI60, scaled, scores_of
from emtscope.mixtures.result import OFF_CURVE, UNLIKE


@pytest.mark.parametrize(
    ("name", "starts", "fewest", "of"),
    [("emt26", 200, 523, 525), ("toggle_switch", 100, 3681, 3681), ("repressilator", 100, 181, 181)],
)
def test_replays_find_racipes_stable_states_and_nothing_unstable(reference, name, starts, fewest, of):
    runs = reference / "racipe/reference"
    ensemble = emtscope.simulate(
        reference / f"racipe/topologies/{name}.topo", starts=starts, parameters=runs / f"{name}_parameters.dat.gz"
    )
    found, there = replayed(runs, name, ensemble)
    assert there == of
    assert found >= fewest
    assert all_stable(ensemble)


def test_the_built_in_network_and_its_ranges_are_racipes(reference, emt26):
    pd.testing.assert_frame_equal(
        load_network(reference / "racipe/topologies/emt26.topo").links, emt26.plan.network.links
    )
    theirs = pd.read_csv(reference / "racipe/reference/emt26.prs", sep="\t", index_col=0).iloc[:, :2]
    assert theirs.index.tolist() == emt26.plan.ranges.index.tolist()
    # Its thresholds carry the noise of 10,000 draws.
    noisy = theirs.index.str.startswith("Trd")
    assert emt26.plan.ranges[~noisy].to_numpy() == pytest.approx(theirs[~noisy].to_numpy())
    assert emt26.plan.ranges[noisy].to_numpy() == pytest.approx(theirs[noisy].to_numpy(), rel=0.14)


def test_racipes_files_come_back_byte_for_byte(run, reference):
    runs, topo = reference / "racipe/reference", reference / "racipe/topologies/toggle_switch.topo"
    replay = run(
        "simulate", topo, "--parameters", runs / "toggle_switch_parameters.dat.gz", "--format", "racipe"
    ).folder
    assert (replay / "toggle_switch_parameters.dat").read_bytes() == gzip.decompress(
        (runs / "toggle_switch_parameters.dat.gz").read_bytes()
    )
    assert np.loadtxt(replay / "toggle_switch_solution_1.dat") == pytest.approx(
        np.loadtxt(runs / "toggle_switch_solution_1.dat.gz"), abs=0.01
    )
    drawn = run("simulate", topo, "--ranges", runs / "toggle_switch.prs", "--format", "racipe", "--models", 1).folder
    assert (drawn / "toggle_switch.prs").read_bytes() == (runs / "toggle_switch.prs").read_bytes()


def test_a_fresh_ensemble_is_distributed_like_the_stored_one(reference, emt26):
    stored = pd.read_csv(reference / "racipe/emt26_states.tsv.gz", sep="\t")
    assert max(ks_2samp(emt26.levels[gene], stored[gene]).statistic for gene in emt26.levels) < 0.068
    shares = emt26.multistability.set_index("states")["share"]
    theirs = np.array([0.047, 0.563, 0.286, 0.075, 0.022])
    # Three standard errors of the difference between our models and their 10,000: 0.01 for the last share.
    noise = np.sqrt(theirs * (1 - theirs) * (1 / emt26.plan.models + 1 / 10_000))
    assert (np.abs(shares[[1, 2, 3, 4, 5]] - theirs) < 3 * noise).all()


def test_the_scalings_are_the_training_lines_and_give_the_stored_scores(reference):
    training = pd.read_csv(reference / "emt-metric/nci60_labels_expected.tsv", sep="\t", index_col=0).join(
        pd.read_csv(reference / "emt-metric/NCI60_MLR_reference.csv", index_col=0)
    )
    genes = ["CLDN7", "VIM", "CDH1"]
    assert np.array(NCI60["nci60"]) == pytest.approx(
        np.array([training[genes].mean(), training[genes].std()]), abs=1e-3
    )
    assert NCI60["nci60-balanced"][0] == pytest.approx(
        training.groupby("label")[genes].mean().mean().to_numpy(), abs=1e-3
    )
    means = pd.read_csv(reference / "racipe/emt26_states.tsv.gz", sep="\t").groupby("cluster")[genes].mean()
    summary = pd.read_csv(reference / "racipe/emt26_gene_summary.tsv", sep="\t", index_col=0).loc[genes].to_numpy().T
    for scaling, expected in {"nci60": [0.74, 0.96, 1.54, 2.0], "nci60-balanced": [0.18, 0.6, 1.12, 1.99]}.items():
        values = scaled(means.loc[["E", "hybrid_I", "hybrid_II", "M"]].to_numpy(), *summary, scaling)
        assert scores_of(values)["mu"].tolist() == pytest.approx(expected, abs=0.01)


def test_mixtures_of_lines_that_no_fit_has_seen(reference):
    counts = pd.read_csv(reference / "calibration/breast_lines_counts.tsv.gz", sep="\t", index_col=0)
    cpm = counts / counts.sum() * 1e6
    truth = {(e, f): (1 - f) * cpm[e] + f * cpm["SUM1315"] for e in ("BT20", "BT474", "ZR751") for f in (0.2, 0.5, 0.8)}
    table = emtscope.mixture(pd.DataFrame({f"{e} {f}": values for (e, f), values in truth.items()})).table
    assert (table["verdict"] == "compatible with a mixture").all()
    assert np.abs(table["f_m"] - [f for _, f in truth]).mean() < 0.15


def test_real_hybrid_lines_are_mostly_no_mixtures_and_blood_is_unlike_both(run, reference):
    verdict = run("mixture", reference / "calibration/nci60_rnaseq_log2fpkm.tsv.gz").table("mixture")["verdict"]
    labels = pd.read_csv(reference / "emt-metric/nci60_labels_expected.tsv", sep="\t", index_col="cell_line")["label"]
    far = verdict.isin([OFF_CURVE, UNLIKE]).groupby(labels).mean()
    assert far["E/M"] > 0.6 > 0.2 > far["E"]
    assert verdict.filter(like="LE:").tolist() == [UNLIKE] * 6


@pytest.fixture(scope="module")
def a549(reference):
    """Three untreated cultures, three after 72 hours of TGF-beta, and their 50:50 mixtures, in log10."""
    logged = pd.read_csv(reference / "emt-metric/gse17708_log10.tsv.gz", sep="\t", index_col=0)
    mixes = {f"mix{i}": np.log10((10 ** logged.iloc[:, i] + 10 ** logged.iloc[:, i - 3]) / 2) for i in range(3)}
    return logged.iloc[:, [0, 1, 2, -3, -2, -1]], pd.DataFrame(mixes)


def test_mixtures_of_other_cells_are_unlike_both_references_and_not_hybrid(run, write, a549):
    done = run("study", write(a549[1]), "--sample-type", "cell-line")
    assert set(done.table("mixture")["verdict"]) == {UNLIKE}
    assert "as hybrid cells would be" not in done.said


@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4, 5], [5, 2]], ids=["triplicates", "one other pair"])
def test_their_own_ends_show_them_to_be_mixtures(run, write, a549, columns):
    ends, mixes = a549
    table = run("mixture", write(mixes), "--references", write(ends.iloc[:, columns], "ends.tsv")).table("mixture")
    assert set(table["verdict"]) == {"compatible with a mixture"}
    assert (table["f_m"] - 0.5).abs().mean() < (0.04 if len(columns) > 2 else 0.075)


def test_counts_and_tpm_get_the_same_verdicts(reference):
    counts = pd.read_csv(reference / "colorectal/tcga_coad_counts.tsv.gz", sep="\t", index_col=0).iloc[:, :60]
    length = pd.read_csv(reference / "colorectal/tcga_coad_genes.tsv.gz", sep="\t", index_col=0)["length"]
    rates = counts.div(length[counts.index], axis=0)
    of_counts, of_tpm = (emtscope.mixture(values).table for values in (counts, 1e6 * rates / rates.sum()))
    assert of_counts["verdict"].equals(of_tpm["verdict"])
    assert of_counts["distance"].to_numpy() == pytest.approx(of_tpm["distance"].to_numpy(), abs=0.01)
    filtered = emtscope.mixture(counts[(counts / counts.sum() > 1e-6).mean(axis=1) >= 0.5]).table["verdict"].dropna()
    assert (filtered == UNLIKE).le(of_counts["verdict"][filtered.index] == UNLIKE).all()
    assert len(filtered) > 30
    with pytest.raises(emtscope.NotComputableError, match="filtered out"):
        emtscope.mixture(counts.loc[counts.mean(axis=1).nlargest(6000).index])


def test_a_leukaemia_is_not_taken_for_a_mesenchymal_reference(reference):
    lines = pd.read_csv(reference / "calibration/hpa_cell_lines_tpm.tsv.gz", sep="\t", index_col=0)
    result = emtscope.mixture(0.9 * lines["MCF7"] + 0.1 * lines["BJ"], references=lines[["MCF7", "BJ", "K-562"]])
    assert "Not used as references: K-562." in result.notes
    assert result.table["f_m"].item() == pytest.approx(0.1, abs=0.03)
