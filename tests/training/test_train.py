import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope import InputError
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import read_values
from emtscope.genes.reference import typical
from emtscope.io.gene_list import read_gene_list

FIXTURES = Path(__file__).parents[1] / "fixtures"
SUBTYPES = ["differentiated", "intermediate", "dedifferentiated"]
CANDIDATES = ["CLDN7", "ZEB1", "ACTB", "GAPDH", "VIM/CDH1"]


@pytest.fixture(scope="module")
def training(simulated):
    counts, clinical = simulated
    return emtscope.train_model(counts.iloc[:, :80], clinical, label="subtype", classes=SUBTYPES, candidates=CANDIDATES)


def panel(seed=0, n=45, signal=1.2):
    """Log2 values of a few genes, of which the first two follow the classes."""
    rng, label = np.random.default_rng(seed), np.arange(n) % 3
    genes = ["CLDN7", "VIM", "CDH1", *(f"SIM{i}" for i in range(27))]
    values = rng.normal(rng.uniform(5, 12, (30, 1)), 1, (30, n))
    values[:2] += signal * np.outer([-1, 1], label - 1)
    names = pd.Index([f"line{i}" for i in range(n)], name="sample")
    states = pd.DataFrame({"state": np.array(["Epithelial", "hybrid", "M"])[label]}, names)
    return pd.DataFrame(values, pd.Index(genes, name="gene"), names), states


def test_planted_predictors_win_and_the_command_scores_with_them(run, write):
    values, states = panel()
    files = write(values), "--clinical", write(states, "states.tsv"), "--label", "state"
    done = run("train", *files, "--candidates", write("\n".join([*values.index, "NOSUCH"]), "c.txt"), report=True)
    assert done.table("ranking").index[0] == "CLDN7 + VIM"
    assert len(done.table("ranking")) == 435
    assert "lack 1 candidate: NOSUCH" in done.said
    assert done.said.index("The best of") < done.said.index("search repeated") < done.said.index("predictors fixed")
    assert {"deviances.pdf", "held_out_calls.png"} <= {file.name for file in done.folder.iterdir()}
    scored = run("score", write(values + 2, "shifted.tsv"), "--model", done.folder, out="scored", report=True)
    np.testing.assert_allclose(scored.table("scores")["mu"], done.table("training_samples")["mu"], atol=1e-9)
    assert "2.00 subtracted" in scored.said


def test_on_noise_only_the_repeated_search_tells_the_truth():
    accuracy, p = [], []
    for seed in range(8):
        values, states = panel(seed, 30, signal=0)
        found = emtscope.train_model(values, states, label="state", candidates=values.index, predictors=3)
        p.append(found.p)
        accuracy.append(found.validation.query("statistic == 'accuracy'").set_index("validation")["estimate"])
    mean = pd.concat(accuracy, axis=1).mean(axis=1)
    assert abs(mean["nested"] - 1 / 3) < 0.1
    assert mean["fixed"] > 0.48
    assert np.median(p) > 0.5


def test_only_a_model_of_centred_data_scores_centred_data():
    values, states = panel()
    centred = values.sub(values.mean(axis=1), axis=0)
    found = emtscope.train_model(centred, states, label="state")
    np.testing.assert_allclose(emtscope.score(centred, model=found.model).table["mu"], found.samples["mu"], atol=1e-9)
    with pytest.raises(emtscope.NotComputableError, match="gene-centred"):
        emtscope.score(centred, model=emtscope.train_model(values, states, label="state").model)


def test_replicates_are_left_out_together():
    values, states = panel()
    found = emtscope.train_model(values, states.assign(patient=np.arange(45) % 15), label="state")
    assert found.samples["fold"].nunique() == 15
    assert (found.samples.groupby(np.arange(45) % 15)["fold"].nunique() == 1).all()


def test_rank_calibration_calls_new_samples_alone_and_at_any_depth(training, simulated):
    counts, clinical = simulated
    new = counts.iloc[:, 80:120]
    table = emtscope.score(new, model=training).table
    truth = clinical["subtype"][80:120].map(dict(zip(SUBTYPES, ["E", "E/M", "M"], strict=True)))
    assert training.p < 1e-10
    assert training.model.calibrations == ["rank", "offset", "none"]
    assert (table["call"].to_numpy() == truth).mean() > 0.75
    assert emtscope.score(new.iloc[:, :1] * 7, model=training.model).table["mu"].iloc[0] == table["mu"].iloc[0]


def test_normalizers_are_unrelated_to_the_classes(training):
    assert len(training.normalizers) == 20
    assert (training.search.null_deviance - training.normalizers["deviance"]).max() < 0.01


def test_mu_is_withheld_where_the_model_does_not_fit_the_data(training, counts):
    def reason(data, model=training.model, **options):
        return emtscope.score(data, model=model, **options).unavailable["mu"]

    gene = training.model.gene_names[0]
    bare = replace(training.model, normalizers=(), genes=tuple(replace(g, levels=()) for g in training.model.genes))
    assert f"{gene} is missing" in reason(counts.drop(gene))
    assert "trained on counts" in reason(counts, replace(training.model, units="counts"), units="tpm")
    assert "give gene_lengths=" in reason(counts, replace(training.model, corrects_input=False))
    assert "no rank calibration" in reason(counts, replace(bare, units="unknown"))
    assert "no normalizers" in reason(counts, bare, calibration="offset")
    assert "outlier" in reason(counts.add(np.where(counts.index == gene, 10**6, 0), axis=0), calibration="none")


def test_only_a_model_of_format_2_corrects_counts_by_built_in_lengths(training, counts, tmp_path):
    def mu(data, model, **options):
        return emtscope.score(data, model=model, **options).table["mu"]

    emtscope.write_model(training.model, tmp_path / "model.json")
    rates, _ = correct_for_length(read_values(counts, {}))
    np.testing.assert_allclose(mu(counts, tmp_path), mu(rates, tmp_path), atol=1e-9)
    old = emtscope.read_model(FIXTURES / "model_v1.json")
    np.testing.assert_array_equal(
        mu(counts, replace(old, units="counts")), mu(counts, replace(old, units="tpm"), units="tpm")
    )


def test_separation_is_told_and_the_model_stays_finite(run, write):
    values, states = panel(signal=4)
    values.loc["VIM"] = 5 + 3 * (np.arange(45) % 3) + np.linspace(0, 1, 45)
    done = run("train", write(values), "--clinical", write(states, "s.tsv"), "--label", "state", "--predictors", "1")
    assert "Separation" in done.said
    assert done.table("ranking").loc["VIM"].tolist() == [0, True]
    assert done.table("coefficients")["se"].isna().all()
    assert done.table("coefficients")["coef"].abs().max() < 50


def test_gaps_and_meaningless_ratios_are_left_out_and_named():
    values, states = panel()
    values.iloc[:, 0], values.loc["SIM1", "line5"], values.loc["SIM2", "line7"], values.loc["SIM3"] = (
        np.nan,
        np.nan,
        0,
        6,
    )
    found = emtscope.train_model(
        values, states, label="state", candidates=["vim", "CLDN7", "SIM1", "VIM / SIM2", "SIM3"]
    )
    assert found.ranking["predictors"].tolist() == ["VIM + CLDN7"]
    for words in ("unusable values: line0", "some samples: SIM1", "0 or less: VIM/SIM2", "all samples: SIM3"):
        assert words in " ".join(found.notes)


@pytest.mark.parametrize(
    ("states", "options", "words"),
    [
        (["E", "M", "M"], {}, "three classes"),
        ([1, 2, 3], {}, "classes="),
        ([1, 2, 3], {"classes": [1, 2, 4]}, "It holds 1, 2, 3"),
        (["E"] * 21 + ["E/M"] * 2 + ["M"] * 22, {}, "21 E, 2 E/M, 22 M"),
        (["E", "E/M", "M"], {"predictors": 4}, "1, 2 or 3"),
        (["E", "E/M", "M"], {"folds": 46}, "from 2 to 45"),
        (["E", "E/M", "M"], {"candidates": ["VIM"]}, "1 usable candidate"),
        (["E", "E/M", "M"], {"candidates": ["ZEB1"]}, "none of the candidates"),
    ],
)
def test_wrong_requests_are_refused(states, options, words):
    values, table = panel()
    with pytest.raises(InputError, match=words):
        emtscope.train_model(values, table.assign(state=np.resize(states, 45)), label="state", **options)


@pytest.mark.parametrize(
    "content",
    [
        "VIM\nCDH1\nVIM/CDH1\n",
        "\ufeffMy list, 2020\r\n\r\nGene Symbol\r\nVIM\r\n\r\n CDH1 \r\nVIM / CDH1\r\nVIM\r\n",
        '"x"\n"VIM"\n"CDH1"\n"VIM/CDH1"\n',
        '"","x"\n"1","VIM"\n"2","CDH1"\n"3","VIM/CDH1"\n',
        "VIM, CDH1, VIM/CDH1",
        "source;predictor\nTan;VIM\nTan;CDH1\nGeorge;VIM/CDH1\n",
        "VIM\t1\nCDH1\t2\nVIM/CDH1\t3\n",
        "gene,,\nVIM,,\nCDH1,,\nVIM/CDH1,,\n",
    ],
)
def test_lists_as_people_save_them(write, content):
    assert read_gene_list(write(content)) == ["VIM", "CDH1", "VIM/CDH1"]


def test_a_saved_model_is_the_same_model(training, tmp_path):
    emtscope.write_model(training.model, tmp_path / "model.json")
    assert emtscope.read_model(tmp_path / "model.json") == training.model


@pytest.mark.parametrize("calibration", ["rank", "offset", "none"])
def test_a_model_of_format_1_gives_its_stored_answers(calibration):
    stored = pd.read_csv(FIXTURES / "model_v1_answers.tsv", sep="\t")
    model = emtscope.read_model(FIXTURES / "model_v1.json")
    # Made by formula, so that the answers do not hang on a random number generator.
    usual = typical()["percentile"]
    values = pd.DataFrame(dict.fromkeys("abc", 12 * usual)).drop(model.gene_names, errors="ignore")
    values = pd.concat([values, stored[model.gene_names].T.set_axis(list("abc"), axis=1)])
    table = emtscope.score(values, model=replace(model, units="array"), calibration=calibration, units="array").table
    np.testing.assert_allclose(table["mu"], stored[calibration], atol=1e-9)


@pytest.mark.parametrize(
    "damage",
    [{"intercepts": [1, 0]}, {"intercepts": [0, float("nan")]}, {"terms": []}, {"genes": []}, {"format_version": 3}],
)
def test_a_damaged_model_is_refused(run, write, damage):
    model = write(json.dumps(json.loads((FIXTURES / "model_v1.json").read_text()) | damage), "bad.json")
    run("score", write(panel()[0]), "--model", model).refused("bad.json")


def test_scoring_with_a_model_imports_neither_scipy_nor_numba(write, counts, tmp_path):
    arguments = ["score", str(write(counts)), "--model", str(FIXTURES / "model_v1.json"), "--no-report"]
    code = (
        f"import sys; from emtscope.cli.app import app; app({[*arguments, '-o', str(tmp_path / 'out')]}, "
        "standalone_mode=False); sys.exit(bool({'scipy', 'numba'} & set(sys.modules)))"
    )
    assert (
        "the trained model"
        in subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout
    )


def test_normal_tissue_does_not_stand_under_its_tumours_label(tmp_path):
    values, states = panel()
    normal = panel(1)[0].iloc[:, :9].add_suffix("N")
    tissue = states.assign(tissue="tumour"), states[:9].set_axis(normal.columns).assign(tissue="normal")
    keywords = {"label": "state", "candidates": values.index, "predictors": 1}
    found = emtscope.train_model(values.join(normal), pd.concat(tissue), **keywords)
    chosen = emtscope.train_model(values.join(normal), pd.concat(tissue), where="tissue=tumour", **keywords)
    assert found.samples.index.equals(values.columns)
    assert found.model == chosen.model
    assert "Left out 9 samples of normal tissue" in " ".join(found.notes)
    own_class = states.assign(tissue=np.where(states["state"] == "Epithelial", "normal", "tumour"))
    assert emtscope.train_model(values, own_class, **keywords).model.class_sizes == (15, 15, 15)
    emtscope.write_model(found.model, tmp_path / "model.json")
    np.testing.assert_allclose(emtscope.score(values, model=tmp_path).table["mu"], found.samples["mu"], atol=1e-9)


@pytest.mark.parametrize(("folds", "words"), [(None, "leave-one-patient-out"), (5, "cross-validation in 5 folds")])
def test_the_cross_validation_is_named(folds, words):
    values, states = panel()
    found = emtscope.train_model(values, states.assign(patient=np.arange(45) % 15), label="state", folds=folds)
    assert words in found.report.findings[1].headline
