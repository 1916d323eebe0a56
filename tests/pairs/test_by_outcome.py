"""Pairs chosen by outcome, their platforms, and their test in several cohorts."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_cohorts import LOWERED, RAISED, cohort, rows, saved

import emtscope
from emtscope import InputError
from emtscope.pairs.outcome.screen import Stratum, gene_scores, pair_scores
from emtscope.stats.concordance import concordance

pytestmark = pytest.mark.filterwarnings("ignore::emtscope.EmtscopeWarning")
IDS = {"keep_ids": True}


def fitted(cohorts, **options):
    return emtscope.fit_pairs(emtscope.read_cohorts(cohorts), **{"max_pairs": 15, "shuffles": 0} | options)


@pytest.fixture(scope="module")
def fit():
    return fitted(rows(), shuffles=20)


def calls(values, signature, **options):
    return emtscope.predict_risk(values, signature, **IDS, **options).table


@settings(max_examples=10)
@given(st.integers(0, 10**6))
def test_the_scores_are_those_of_each_gene_and_pair_by_itself(seed):
    rng = np.random.default_rng(seed)
    strata = [
        Stratum(
            rng.integers(1, 6, (n, 6), np.uint16), rng.integers(1, 9, n) * 1.0, np.arange(n) % 3 > 0, np.empty((n, 0))
        )
        for n in (20, 300)
    ]
    hazards = [
        np.array([sum(1 / (s.time >= t).sum() for t in s.time[s.event & (s.time <= own)]) for own in s.time])
        for s in strata
    ]

    def z(markers):
        u = sum(x @ (s.event - h) for x, s, h in zip(markers, strata, hazards, strict=True))
        return u / np.sqrt(sum(h @ (x - np.average(x, weights=h)) ** 2 for x, h in zip(markers, hazards, strict=True)))

    expected = [s.expected_events() for s in strata]
    assert gene_scores(strata, expected) == pytest.approx([z([s.ranks[:, g] * 1.0 for s in strata]) for g in range(6)])
    for (a, b), found in np.ndenumerate(pair_scores(strata, expected, np.arange(3), np.arange(3, 6))):
        votes = [1.0 * (s.ranks[:, a] > s.ranks[:, b + 3]) for s in strata]
        balanced = all(0.15 <= own.mean() <= 0.85 for own in votes)
        assert found == pytest.approx(z(votes) if balanced else np.nan, nan_ok=True)


def test_planted_genes_are_paired_and_shuffles_give_chance(fit):
    assert (fit.pairs["high"].isin(RAISED) | fit.pairs["low"].isin(LOWERED)).all()
    assert len(fit.signature.genes) == 30
    figures = fit.performance.set_index("statistic")["estimate"]
    assert figures["cross_validated_c"] > 0.65
    assert figures["shuffled_c"] == pytest.approx(0.5, abs=0.025)
    assert fit.report.answers[0].headline.startswith("Yes")


def test_a_cohort_left_out_is_tested_by_the_fit_of_the_others(fit):
    values, clinical = cohort(1)
    votes = calls(values, fitted(rows((2, 3)), threads=1))["votes"].to_numpy(float)
    c = concordance(clinical["months"].to_numpy(), clinical["event"].to_numpy(), votes).c
    assert fit.cross_validation["c"][0] == pytest.approx(c)


@pytest.mark.parametrize("seeds", [(1, 2, 3), (1,)])
def test_on_noise_only_the_training_figure_flatters(seeds):
    noise = fitted(rows(seeds, log_hazard=0, n=360 // len(seeds)))
    figures = noise.performance.set_index("statistic")["estimate"]
    assert figures["cross_validated_c"] < 0.55 < figures["training_c"]
    assert noise.report.answers[0].headline.startswith("Not clearly")


def test_a_covariate_takes_its_share_of_the_outcome(fit):
    assert fitted(rows(), covariates=["state"]).screen["z"].max() < 4.5 < fit.screen["z"].median()


def test_calls_need_a_known_platform_and_calibration_keeps_the_share(fit, tmp_path):
    new, others = cohort(4, 60)[0], cohort(5, 300, platform=4)[0]
    known = calls(cohort(6, 200, platform=2)[0], fit)["risk"]
    assert known.notna().mean() > 0.97
    assert calls(cohort(1)[0], fit)["risk"].tolist() == fit.risk["risk"][:120].tolist()
    before = calls(others, fit)
    assert (before["risk"].count(), before["votes"].count()) == (0, 300)
    assert calls(others, fit, threshold=7)["risk"].count() == 300

    emtscope.calibrate_signature(new, fit, **IDS).write(tmp_path, report=False)
    after = calls(others, tmp_path)
    assert after["votes"].equals(before["votes"])
    assert after["risk"].notna().mean() > 0.97
    assert (after["risk"] == "high").mean() == pytest.approx(0.5, abs=0.13)
    pd.testing.assert_frame_equal(calls(others.iloc[:, :1], tmp_path), after[:1], check_dtype=False)
    assert calls(cohort(6, 200, platform=2)[0], tmp_path)["risk"].equals(known)
    assert calls(cohort(7, 30)[0], tmp_path)["risk"].count() == 0
    with pytest.raises(InputError, match="needs 30 tumours"):
        emtscope.calibrate_signature(new.iloc[:, :29], fit, **IDS)


def test_a_weighted_table_is_calibrated_on_the_pairs_that_the_platform_has():
    pairs, values = pd.DataFrame({"high": RAISED, "low": LOWERED, "weight": np.linspace(0.1, 2, 20)}), cohort(4, 50)[0]
    calibrated = emtscope.calibrate_signature(values.drop(RAISED[:5]), pairs, share=0.2, **IDS)
    whole = calls(values, calibrated)
    nearest = min(abs((whole["votes"] >= votes).sum() - 10) for votes in whole["votes"])
    assert (abs((whole["risk"] == "high").sum() - 10), set(whole["pairs"])) == (nearest, {15})


def test_the_table_of_pairs_withholds_calls_too_and_damage_is_noticed(tmp_path, write):
    folder, other = fitted(rows((1, 2)), units="array").write(tmp_path / "fit", report=False), cohort(4, 40)[0]
    alone = write((folder / "pairs.tsv").read_bytes(), "pairs.tsv")
    assert calls(other, folder / "pairs.tsv", units="array")["risk"].count() == 0
    assert calls(2**other, alone, units="tpm")["risk"].count() == 0
    assert calls(cohort(2)[0], alone, units="array")["risk"].equals(calls(cohort(2)[0], folder)["risk"])
    content = json.loads((folder / "signature.json").read_text())
    content["platforms"][0] |= {"votes": ["01"], "share": 0.5}
    with pytest.raises(InputError, match="is damaged"):
        emtscope.read_signature(write(json.dumps(content), "damaged.json"))


def test_several_cohorts_are_pooled_without_those_of_the_training(fit, run, write, tmp_path):
    emtscope.write_signature(fit, tmp_path / "signature.json")
    cohorts = rows((1, 4, 5, 6), n=120)
    done = run("pairs", "predict", "--cohorts", saved(cohorts, write), "--signature", tmp_path / "signature.json")
    votes = done.table("meta").loc["signature votes"].set_index("cohort")
    assert votes["hr"].notna().tolist() == [False, True, True, True, True]
    alike = emtscope.meta_analysis(cohorts, signature=fit).table
    assert votes["hr"].tolist() == pytest.approx(alike["hr"].tolist(), nan_ok=True)
    c = done.table("performance")["c"]
    assert c.drop("pooled").min() < c["pooled"] < c.drop("pooled").max()
    assert "Calls in c4, c5, c6 need 'pairs calibrate'" in done.said


def test_wrong_requests_are_refused(run, write):
    table = saved(rows((1, 2), n=20), write)
    run("pairs", "fit", "--cohorts", table, "--cox-p=0.1").refused("Only --screen stage takes --cox-p")
    run("pairs", "fit", table, "--cohorts", table).refused("either")
    twice = [rows((1,))[0] | {"cohort": name} for name in ("c1", "again")]
    with pytest.raises(InputError, match="c1 and again share 120 patients"):
        fitted(twice)
