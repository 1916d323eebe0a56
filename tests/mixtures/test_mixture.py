"""Mixtures with known proportions, of simulated states and of simulated cell lines."""

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope import InputError, NotComputableError
from emtscope.circuits.steady.mixing import COMPONENTS, PAPER_MIXTURES
from emtscope.genes.reference import typical
from emtscope.mixtures.curve import constants
from emtscope.mixtures.references import marker_means
from emtscope.mixtures.ridge import Ridge

FRACTIONS = ["f_e", "f_hybrid", "f_m"]


def mixed(ensemble, designs, **options):
    return pd.DataFrame({
        i: emtscope.mix_states(ensemble, dict(zip(COMPONENTS, design, strict=True)), seed=i, **options)
        for i, design in enumerate(designs)
    })  # fmt: skip


@pytest.mark.parametrize("components", PAPER_MIXTURES)
def test_the_papers_mixtures_are_recovered(emt26, components):
    designs = PAPER_MIXTURES[components]
    table = emtscope.mixture_of_states(mixed(emt26, designs), emt26, components=components).table
    assert np.abs(table[FRACTIONS].to_numpy() - designs).max(axis=1).mean() < 0.015
    assert set(table["verdict"]) == {"compatible with a mixture" if components == "E-M" else "off the E-M curve"}


def test_linear_mixtures_need_the_linear_curve(emt26):
    designs = PAPER_MIXTURES["E-M"]
    levels = mixed(emt26, designs, mixing="linear")
    right, wrong = (
        emtscope.mixture_of_states(levels, emt26, components="E-M", mixing=m).table for m in ("linear", "log")
    )
    assert np.abs(right[FRACTIONS].to_numpy() - designs).max(axis=1).mean() < 0.015
    assert wrong["f_m"].isna().all()


def test_three_free_components_and_a_sample_that_fits_none(emt26):
    designs = [(0.6, 0.3, 0.1), (0.1, 0.2, 0.7), (1, 0, 0)]
    levels = mixed(emt26, designs, cells=10**9)
    levels["odd"] = levels[2] + 8 * (levels.index == "CLDN7")
    table = emtscope.mixture_of_states(levels, emt26).table
    assert table[FRACTIONS].to_numpy()[:3] == pytest.approx(np.array(designs), abs=0.003)
    assert table["verdict"].tolist()[2:] == ["compatible with pure E", "off the E-M curve"]
    assert "E states make 10% to 100%, hybrid ones 0% to 30%" in emtscope.mixture_of_states(levels, emt26).summary()
    assert table.loc["odd", FRACTIONS].isna().all()


def test_the_command_takes_apart_what_simulate_mixed(run, write, counts):
    folder = run("simulate", "emt26", "--models", 1000, "--starts", 96, out="states").folder
    table = run("mixture", folder / "in_silico.tsv", "--states", folder, report=True).table("mixture")
    truth = table.index.str.extract(r"E(\d+)_H(\d+)_M(\d+)").astype(float) / 100
    assert table.columns[:5].tolist() == [*FRACTIONS, "distance", "verdict"]
    assert np.abs(table[FRACTIONS].to_numpy() - truth.to_numpy()).mean() < 0.015
    linear = write(2 ** pd.read_csv(folder / "in_silico.tsv", sep="\t", index_col=0), "linear.tsv")
    run("mixture", linear, "--states", folder).refused("--scale linear")
    assert (
        run("mixture", linear, "--states", folder, "--scale", "linear")
        .table("mixture")[FRACTIONS]
        .equals(table[FRACTIONS])
    )
    run("mixture", write(counts), "--states", folder).refused("real samples")
    run("mixture", folder / "in_silico.tsv").refused("--states")
    run("mixture", folder / "in_silico.tsv", "--states", folder / "none").refused("states.tsv")


@pytest.fixture(scope="module")
def lines():
    """TPM of four E lines, four M lines, a hybrid with every marker at their geometric mean, and a line with none."""
    rng, scale, means = np.random.default_rng(0), constants()["scale"], marker_means()
    usual = pd.Series(np.interp(typical()["percentile"], scale["percentile"], scale["log2"]), typical().index)
    ends = {f"{kind}_{i}": means[kind] for kind in "EM" for i in range(4)} | {"hybrid": means.mean(axis=1)}
    tpm = pd.DataFrame({name: np.exp2(own.combine_first(usual)) - 1 for name, own in ends.items()})
    tpm *= rng.lognormal(0, 0.3, tpm.shape)
    tpm["blood"] = np.minimum(tpm["E_3"], tpm["M_3"])
    return tpm / tpm.sum() * 1e6


def blends(lines):
    return pd.DataFrame({f"mix{f}": (1 - f) * lines["E_0"] + f * lines["M_0"] for f in (0.2, 0.5, 0.8)})


@pytest.mark.parametrize("references", [None, ["E_1", "M_1"], ["E_1", "E_2", "E_3", "M_1", "M_2", "M_3"]])
def test_real_mixtures_are_measured_and_a_hybrid_is_told_apart(lines, references):
    samples = blends(lines).join(lines[["E_0", "M_0", "hybrid", "blood"]])
    result = emtscope.mixture(samples, references=references and lines[references], units="tpm")
    errors = (result.table["f_m"][:5] - [0.2, 0.5, 0.8, 0, 1]).abs()
    assert round(errors.mean(skipna=False), 6) <= 0.04
    assert errors.max() < (0.08 if references else 0.11)
    assert result.table["verdict"][:3].eq("compatible with a mixture").all()
    assert result.table["verdict"][5:].tolist() == ["off the E-M curve", "unlike both references"]
    assert result.table[FRACTIONS][5:].isna().all(axis=None)
    if references and len(references) > 2:
        assert result.error < 0.05


def test_the_regression_is_a_ridge_and_a_line_on_the_markers_that_a_sample_has():
    rng, top = np.random.default_rng(0), pd.Series(6.0, range(20))
    truth = rng.uniform(0.2, 0.8, 200)
    levels = 6 + np.log2(np.column_stack([1 - truth] * 10 + [truth] * 10)) + rng.normal(0, 0.5, (200, 20))
    x = (2**levels / (2**levels + 64))[:, 3:]
    x -= x.mean(axis=0)
    padded = np.vstack([x, np.sqrt(0.01 * np.square(x).sum()) * np.eye(17)])
    shrunk = x @ np.linalg.lstsq(padded, np.r_[truth, np.zeros(17)])[0]
    ridge, middle = Ridge.fitted(top, levels, truth), np.full(200, 0.5)
    levels[:, :3] = np.nan
    assert ridge.fractions(levels, middle) == pytest.approx(np.polyval(np.polyfit(shrunk, truth, 1), shrunk))
    levels[:, :6] = np.nan
    assert np.isnan(ridge.fractions(levels, middle)).all()


def test_a_physical_mixture_with_a_tenth_of_fibroblasts_is_within_the_stated_error(reference):
    result = emtscope.mixture(reference / "cells" / "three_line_mixture_counts.tsv.gz")
    assert abs(result.table["f_m"].item() - 0.1) < result.error < 0.1
    assert [answer.question for answer in result.report.answers][1:] == ["In what proportions?"]


def test_the_findings_give_the_verdicts_of_samples_called_hybrid(lines):
    calls = pd.Series({"hybrid": "E/M", "not here": "E/M", "E_0": "E"})
    result = emtscope.mixture(lines[["E_0", "M_0", "hybrid"]], calls=calls, units="tpm")
    assert "Of the 1 sample called E/M: 1 off the E-M curve." in result.summary()


def test_options_of_simulated_states_are_refused_for_real_samples(lines, emt26):
    with pytest.raises(InputError, match="only with states="):
        emtscope.mixture(lines, mixing="linear")
    with pytest.raises(InputError, match="not both"):
        emtscope.mixture(lines, references=lines, states=emt26)


def test_a_sample_gets_alone_what_it_gets_in_a_batch_on_any_scale(lines):
    batch = emtscope.mixture(blends(lines), units="tpm").table
    alone = emtscope.mixture(np.log2(blends(lines)[["mix0.5"]] + 1), units="tpm").table
    pd.testing.assert_frame_equal(alone, batch.loc[["mix0.5"]])


def test_fractions_are_withheld_where_their_error_is_too_large(lines):
    result = emtscope.mixture(np.log2(blends(lines) + 1) + 2, units="array")
    assert result.error >= 0.15
    assert result.table[FRACTIONS].isna().all(axis=None)
    assert result.table["note"].str.contains("points off").all()


def test_missing_markers_are_left_out_and_not_taken_for_zero(lines):
    whole, part = (emtscope.mixture(blends(lines).drop(marker_means().index[:n]), units="tpm").table for n in (0, 8))
    assert part[["f_m", "distance"]].to_numpy() == pytest.approx(whole[["f_m", "distance"]].to_numpy(), abs=0.05)
    with pytest.raises(NotComputableError, match="fewer than 15"):
        emtscope.mixture(blends(lines).drop(marker_means().index[:12]), units="tpm")


def test_references_are_told_by_name_or_by_call_and_must_not_be_swapped(run, write, lines):
    samples = write(blends(lines))
    unnamed = write(lines[["M_1", "E_1"]].set_axis(["first", "second"], axis=1), "references.tsv")
    done = run("mixture", samples, "--references", unnamed, report=True)
    assert "E is second; M is first" in done.said
    assert done.table("mixture")["f_m"].tolist() == pytest.approx([0.2, 0.5, 0.8], abs=0.08)
    with pytest.raises(InputError, match="swapped"):
        emtscope.mixture(blends(lines), references=lines[["M_1", "E_1"]].set_axis(["epithelial", "Mes"], axis=1))
    with pytest.raises(InputError, match="has 0 and 0"):
        emtscope.mixture(blends(lines), references=lines[["E_1", "E_2"]].set_axis(["first", "second"], axis=1))
    with pytest.raises(InputError, match="has 2 and 0"):
        emtscope.mixture(blends(lines), references=lines[["E_1", "E_2"]])
