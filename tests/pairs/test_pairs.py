import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import emtscope
from emtscope import InputError, NotComputableError
from emtscope.genes.reference import exon_lengths
from emtscope.pairs.fitting import screen as screening
from emtscope.pairs.threshold import best_threshold, leads, threshold_for_share
from emtscope.report.style import colours
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox

FIXTURES = Path(__file__).parents[1] / "fixtures"
EMT = ["ACTA2", "AXL", "BGN", "CDH1", "CDH2", "CLDN7", "DCN", "FN1", "MMP2", "SNAI2", "VIM", "ZEB1"]
STABLE = [f"PSM{subunit}{i}" for subunit in "AB" for i in range(1, 9)]
PLANTED = {(EMT[i], STABLE[i]) if i % 2 else (STABLE[i], EMT[i]) for i in range(8)}
COLUMNS = {"stage": "stage", "time": "days", "event": "relapse", "genes": EMT}
QUICK = {"cv_repeats": 0, "shuffles": 0}


def cohort(seed=0, n=300, hazard=1.2):
    """Each EMT gene lies beside one stable gene. Eight follow a hidden state, as stage and relapse do."""
    rng = np.random.default_rng(seed)
    state = rng.normal(size=n)
    level = 4 + 1.5 * np.r_[np.arange(12), np.arange(16)]
    log2 = rng.normal(level[:, None], 0.1, (28, n))
    log2[:8] += 0.15 * np.outer(np.resize([-1, 1], 8), state)
    stage = np.where(np.arange(n) % 2, "II", np.where(state + rng.normal(0, 0.5, n) > 0, "IIIA", "I"))
    relapse, seen = rng.exponential(np.exp(-hazard * state)), rng.uniform(0.2, 2, n)
    names = pd.Index([f"P{seed}_{i}" for i in range(n)], name="sample")
    clinical = {
        "stage": stage, "days": np.ceil(100 * np.minimum(relapse, seen)), "relapse": (relapse < seen) * 1,
        "side": rng.choice(["left", "right"], n), "age": rng.normal(60, 9, n).round(), "state": state,
    }  # fmt: skip
    genes = pd.Index([*EMT, *STABLE], name="gene")
    return pd.DataFrame(log2, genes, names), pd.DataFrame(clinical, names)


@pytest.fixture(scope="module")
def fit():
    return emtscope.fit_pairs(*cohort(), **COLUMNS, covariates=["side", "age"], shuffles=39)


def figures(fit):
    return fit.performance.set_index("statistic")["estimate"]


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 2), st.sampled_from(["bh", "none"]))
def test_the_screen_equals_testing_each_pair(seed, cohorts, adjust):
    rng, ranks, p, direction = np.random.default_rng(seed), [], [], []
    for _ in range(cohorts):
        late = rng.permutation(np.arange(30) < rng.integers(8, 22))
        emt = rng.integers(0, 4, (30, 3)) + late[:, None] * rng.choice([-2, 2], 3)
        reference = rng.integers(0, 4, (30, 7))
        above = (emt[:, :, None] > reference[:, None]).reshape(30, -1)
        tables = [
            [[pair[late].sum(), (~pair[late]).sum()], [pair[~late].sum(), (~pair[~late]).sum()]] for pair in above.T
        ]
        own = np.array([stats.fisher_exact(table).pvalue for table in tables])
        p.append(stats.false_discovery_control(own) if adjust == "bh" else own)
        direction.append(np.sign(above[late].mean(axis=0) - above[~late].mean(axis=0)))
        ranks.append(screening.as_ranks(emt, reference, late))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(screening, "_WIDTH", (2, 2))
        found = screening.screen(ranks, 0.05, adjust, threads=2)
    passed = (np.array(p) < 0.05).all(axis=0)
    kept = np.flatnonzero(passed & (direction[0] == direction[-1]))
    assert (found.overlap, found.significant) == (passed.sum(), [(own < 0.05).sum() for own in p])
    assert (found.pairs["emt"] * 7 + found.pairs["reference"]).tolist() == kept.tolist()
    assert found.pairs["direction"].tolist() == direction[0][kept].tolist()
    np.testing.assert_allclose(found.pairs.filter(regex="^q" if adjust == "bh" else "^p").iloc[:, -1], p[-1][kept])


@given(st.integers(0, 10**6))
def test_the_threshold_is_the_lowest_with_the_best_c(seed):
    rng = np.random.default_rng(seed)
    time, event, votes = rng.integers(0, 8, 25), np.arange(25) % 3 > 0, rng.integers(0, 10, 25)
    c = [concordance(time, event, votes >= k).c for k in range(1, 13)]
    assert best_threshold(votes, leads(time, event), 12) == np.argmax(c) + 1


def test_planted_pairs_are_found_and_validate(fit):
    assert set(fit.pairs.itertuples(index=False, name=None)) == PLANTED
    assert figures(fit)["shuffled_p"] == 1 / 40


def test_cross_validation_estimates_the_c_of_new_patients():
    (values, clinical), errors = cohort(99, 1500), []
    for seed in range(12):
        found = emtscope.fit_pairs(*cohort(seed), **COLUMNS, cv_repeats=2, shuffles=0)
        high = (emtscope.predict_risk(values, found.signature).table["risk"] == "high").to_numpy()
        truth = concordance(clinical["days"].to_numpy(), clinical["relapse"].to_numpy(), high).c
        errors.append(figures(found)["cross_validated_c"] - truth)
        assert truth > 0.6
    assert abs(np.mean(errors)) < 0.025


def test_the_filter_is_the_cox_model_of_each_pair(fit):
    values, clinical = cohort()
    patients = clinical[clinical["stage"] == "II"]
    for pair in fit.screen.itertuples():
        vote = (values.loc[pair.high] > values.loc[pair.low])[patients.index]
        x = np.c_[vote, patients["side"] == "left", patients["age"]]
        slow = fit_cox(patients["days"].to_numpy(), patients["relapse"].to_numpy(), x)
        assert (pair.cox_coef, pair.cox_se) == pytest.approx((slow.coef[0], slow.se[0]), rel=1e-6)


def test_votes_hold_under_any_monotone_change_of_each_sample(fit):
    values, rng = cohort(2, 40)[0], np.random.default_rng(0)
    changed = values.apply(lambda sample: pd.Series(np.cumsum(rng.uniform(0.1, 1, 28)), sample.sort_values().index))
    expected = emtscope.predict_risk(values, fit.signature).table
    pd.testing.assert_frame_equal(emtscope.predict_risk(changed, fit.signature).table, expected)
    pd.testing.assert_frame_equal(emtscope.predict_risk(values.iloc[:, :1], fit.signature).table, expected[:1])


def test_on_noise_training_flatters_and_cross_validation_does_not():
    fits = [
        emtscope.fit_pairs(*cohort(seed, 200, hazard=0), **COLUMNS, cox_p=0.99, cv_repeats=2, shuffles=0)
        for seed in range(24)
    ]
    mean = pd.concat([figures(fit) for fit in fits if fit.signature], axis=1).mean(axis=1)
    assert abs(mean["cross_validated_c"] - 0.5) < 0.025
    assert mean["training_c"] > mean["cross_validated_c"] + 0.03


def test_results_do_not_depend_on_the_threads(fit):
    again = emtscope.fit_pairs(*cohort(), **COLUMNS, covariates=["side", "age"], shuffles=39, threads=3)
    pd.testing.assert_frame_equal(again.performance, fit.performance)


@given(st.integers(0, 10**6))
def test_a_share_is_kept_as_nearly_as_any_threshold_can(seed):
    rng = np.random.default_rng(seed)
    votes, high_risk = rng.integers(0, 10, 25), rng.integers(26)
    errors = [abs((votes >= k).sum() - high_risk) for k in range(1, 13)]
    assert threshold_for_share(votes, high_risk, 12) == np.argmin(errors) + 1


def test_with_missing_genes_the_threshold_keeps_the_training_share(fit):
    values, training = cohort()[0], fit.risk["training"]
    lost = [EMT[0], EMT[1], STABLE[2], EMT[3]]
    risk = emtscope.predict_risk(values.drop(lost), fit.signature)
    shares = np.array([(risk.table["votes"][training] >= k).mean() for k in range(1, 5)])
    nearest = np.abs(shares - (fit.risk["risk"][training] == "high").mean()).argmin()
    assert (risk.rule, risk.threshold, risk.training_high_risk) == ("share", nearest + 1, shares[nearest])
    values.loc[lost, "P0_0"], values["P0_1"] = np.nan, np.nan
    table = emtscope.predict_risk(values, fit.signature).table
    assert table.iloc[0, :5].tolist() == risk.table.iloc[0, :5].tolist()
    assert table.iloc[1][["votes", "risk"]].isna().all()
    assert table["threshold"].iloc[2] == fit.signature.threshold
    with pytest.raises(NotComputableError, match="only 1 of the signature's 8 pairs"):
        emtscope.predict_risk(values.drop(EMT[:7]), fit.signature)


def test_counts_are_divided_by_length_and_never_mixed_with_other_kinds(write):
    values, clinical = cohort()
    length = pd.Series(np.resize([500, 4000, 1500], 28), values.index, name="length")
    counts, lengths = (2 ** (values / 2 + 9)).mul(length, axis=0).round(), write(length.to_frame(), "lengths.tsv")
    by_length = emtscope.fit_pairs(counts, clinical, **COLUMNS, **QUICK, gene_lengths=lengths)
    assert set(by_length.pairs.itertuples(index=False, name=None)) == PLANTED
    for data, options in ((counts, {}), (2**values, {"units": "tpm"})):
        risk = emtscope.predict_risk(data, by_length.signature, **options)
        assert (risk.table["votes"] == by_length.risk["votes"]).all()
        assert [caution.code for caution in risk.cautions] == ["training-samples"]
    assert "array intensities" in emtscope.predict_risk(values, by_length.signature, units="array").cautions[0]
    without, raw = replace(by_length.signature, lengths={}), replace(by_length.signature, kind="counts", lengths={})
    centred = values.sub(values.mean(axis=1), axis=0)
    for data, signature, units in ((counts, without, None), (2**values, raw, "tpm"), (centred, without, None)):
        with pytest.raises(NotComputableError, match="another order"):
            emtscope.predict_risk(data, signature, units=units)
        assert emtscope.predict_risk(data, signature, units=units, ignore_units=True).cautions


def test_published_tables_vote_or_weigh():
    values = pd.DataFrame(
        {"a": [3.5, 2, 1, 2], "b": [1.5, 2, 2, 9], "c": [3.5, 2, np.nan, 1]}, ["VIM", "CDH1", "ATP5F1E", "FN1"]
    )
    pairs = pd.DataFrame({"High": ["vim", "CDH1", "FN1"], "Low": ["CDH1", "ATP5E", "CDH1"]})

    def calls(table, **options):
        return (
            emtscope.predict_risk(values, table, **options)
            .table[["votes", "risk"]]
            .to_numpy(object, na_value=None)
            .tolist()
        )

    assert calls(pairs) == [[2, "high"], [1, "low"], [1, "high"]]
    assert calls(pairs, threshold=2) == [[2, "high"], [1, "low"], [1, None]]
    weighted = pairs.assign(weight=[0.7, 0.1, -1])
    assert calls(weighted) == [[0.8, None], [-1, None], [0.7, None]]
    assert calls(weighted, threshold=0.8) == [[0.8, "high"], [-1, "low"], [0.7, None]]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("gene1\tgene2\nE1\tR1\n", "'high' and 'low'"),
        ("high\tlow\nE1\tR1\nE2\t\n", "line 3, has an empty cell"),
        ("high\tlow\nE1\tR1\nE1\tR1\n", "repeats a pair"),
        ("high\tlow\tweight\nE1\tR1\tmuch\n", "'much'"),
        ("high\tlow\tLasso coef.\nE1\tR1\t0.3\n", "may hold weights"),
        ("high\tlow\tthreshold\nE1\tR1\t3\n", "'threshold' 3.0 for 1 pair"),
        ("high\tlow\tthreshold\nE1\tR1\t1\nE2\tR1\t2\n", "Give one number"),
        ("high\tlow\thigh_length\tlow_length\nE1\tR1\t2.976\t4.48\n", "thousands mark"),
    ],
)
def test_wrong_tables_are_refused(run, write, table, words):
    run("pairs", "predict", write(cohort(n=4)[0]), "--signature", write(table, "t.tsv")).refused("t.tsv", words)


@pytest.fixture
def fit_command(run, write):
    def invoke(cohorts, *more, **keywords):
        files = [write(values, f"values{i}.tsv") for i, (values, _) in enumerate(cohorts)]
        tables = [f"--clinical={write(table, f'clinical{i}.tsv')}" for i, (_, table) in enumerate(cohorts)]
        named = "--stage=stage", "--time=days", "--event=relapse", f"--genes={write(' '.join(EMT), 'emt.txt')}"
        return run("pairs", "fit", *files, *tables, *named, "--shuffles=20", "--cv-repeats=2", *more, **keywords)

    return invoke


def test_the_commands_fit_two_cohorts_and_test_on_a_third(fit_command, run, write):
    second = cohort(1)
    second[0].loc[["ACTA2", "PSMA1"]] = second[0].loc[["PSMA1", "ACTA2"]].to_numpy()
    done = fit_command([cohort(), second], report=True)
    assert set(done.table("pairs")["low"].items()) == PLANTED - {("PSMA1", "ACTA2")}
    assert "8 did so in every cohort, 7 in one direction" in done.said
    assert done.said.index("Cross-validated C") < done.said.index("Shuffled") < done.said.index("The signature has")
    assert "P0_" not in (done.folder / "signature.json").read_text()

    values, clinical = cohort(2, 150)
    tested = run(
        "pairs", "predict", write(values), "--clinical", write(clinical, "c.tsv"), "--signature", done.folder,
        "--signature", write("high,low\nSNAI2,PSMB2\nVIM,PSMB3\n", "other.csv"), "--time=days", "--event=relapse",
        "--covariates=age", "--compare=state", "--horizon=50", out="tested", report=True,
    )  # fmt: skip
    high = tested.table("risk")["risk"] == "high"
    time, event = clinical["days"].to_numpy(), clinical["relapse"].to_numpy()
    first = tested.table("performance").iloc[0]
    assert first["c"] == pytest.approx(concordance(time, event, high.to_numpy()).c)
    alike = emtscope.survival(clinical.assign(high=1 * high), **OUTCOME, roc="high", horizon=50)
    assert first["auc"] == pytest.approx(alike.roc.auc["auc"].iloc[0])
    assert tested.table("cox").iloc[1]["coef"] == pytest.approx(
        fit_cox(time, event, np.c_[high, clinical["age"]]).coef[0]
    )
    assert tested.table("differences").query("second == 'other votes'").loc["out votes", "lower"] > 0
    assert "in training" in tested.said


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--max-cv=0.001", "no gene besides the EMT genes is stable"),
        ("--screen-p=1e-60", "no pair passed the screen"),
        ("--cox-p=1e-60", "no screened pair has a hazard ratio"),
    ],
)
def test_an_empty_result_is_explained_and_leaves_no_signature(fit_command, option, words):
    assert (fit_command([cohort()]).folder / "signature.json").exists()
    done = fit_command([cohort()], option, report=True)
    assert done.table("pairs").empty
    assert words in done.said
    assert not (done.folder / "signature.json").exists()


def test_each_cohort_of_a_table_is_tested_by_the_fit_of_the_others(fit):
    outcome = {"time": "days", "event": "relapse"}
    rows = [dict(zip(["expression", "clinical"], cohort(seed), strict=True), **outcome) for seed in (0, 1)]
    options = {"screen": "stage", "genes": EMT, "covariates": ["side", "age"], **QUICK}
    found = emtscope.fit_pairs(emtscope.read_cohorts(rows), **options)
    tested = emtscope.evaluate_signature(*cohort(1), signature=fit, where="stage=II", **outcome)
    assert found.left_out["c"][1] == tested.judgement.performance.set_index("marker")["c"]["signature votes"]
    assert found.report.answers[0].headline.startswith("In 2 of 2 cohorts")


def test_training_on_screened_patients_is_called_out(fit_command):
    said = fit_command([cohort()], "--train-where=stage=II,III").said
    assert "is no evidence" in said
    assert "better than chance" not in said


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"early": "0"}, "No sample has 0 in 'stage', which holds I, II, IIIA"),
        ({"early": "III"}, "share samples"),
        ({"train_where": "age>200"}, "train_where=.*'age>200' leaves no samples"),
        ({"train_where": "age>79"}, "needs 5 events"),
        ({"genes": ["TWIST1"]}, "None of the EMT genes"),
        ({"cox_p": 5}, "between 0 and 1"),
        ({"folds": 1}, "2 or more"),
    ],
)
def test_wrong_requests_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        emtscope.fit_pairs(*cohort(), **COLUMNS | options)


def test_a_saved_signature_is_the_same_signature(fit, tmp_path):
    emtscope.write_signature(fit.signature, tmp_path / "signature.json")
    assert emtscope.read_signature(tmp_path) == fit.signature


def test_a_saved_signature_is_the_same_whoever_relapsed(fit, tmp_path):
    values, clinical = cohort()
    votes = pd.DataFrame({pair: values.loc[pair[0]] > values.loc[pair[1]] for pair in PLANTED})
    # Patients who vote alike trade outcomes, which leaves every estimate as it was.
    alike = votes.join(clinical["stage"].rename(("stage", ""))).groupby([*PLANTED, ("stage", "")]).ngroup()
    traded = clinical.assign(**clinical[["days", "relapse"]].groupby(alike).transform(np.roll, 1))
    assert (traded["relapse"] != clinical["relapse"])[fit.risk["training"]].sum() > 10
    for name, table in {"a.json": clinical, "b.json": traded}.items():
        emtscope.write_signature(emtscope.fit_pairs(values, table, **COLUMNS, **QUICK).signature, tmp_path / name)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    assert json.loads((tmp_path / "a.json").read_text())["format_version"] == 2


def test_saving_a_signature_of_format_1_drops_its_outcomes(write, tmp_path):
    old = json.loads((FIXTURES / "signature_v1.json").read_text())
    patients = [one | {"checksum": f"{i:03}"} for i, one in enumerate(old["patients"])]
    opposite = sorted((one | {"lead": -one["lead"]} for one in patients), key=lambda one: (one["votes"], one["lead"]))
    for name, listed in {"a.json": patients, "b.json": opposite}.items():
        opened = emtscope.read_signature(write(json.dumps(old | {"patients": listed})))
        emtscope.write_signature(opened, tmp_path / name)
    assert (tmp_path / "a.json").read_text() == (tmp_path / "b.json").read_text()
    values = cohort(3, 40)[0]
    before, after = (emtscope.predict_risk(values, one) for one in (opened, tmp_path / "b.json"))
    pd.testing.assert_frame_equal(before.table, after.table)
    assert ["format 1" in " ".join(risk.notes) for risk in (before, after)] == [True, False]


def test_a_fit_s_table_of_pairs_gives_the_calls_of_its_signature(fit_command, write):
    def counts_of(values):
        return (2 ** (values / 2 + 9)).mul(length, axis=0).round()

    values, clinical = cohort(1)
    length = pd.Series(np.resize([500, 4000, 1500], 28), values.index, name="length")
    folder = fit_command([(counts_of(values), clinical)], "--gene-lengths", write(length.to_frame(), "l.tsv")).folder
    alone, new = write((folder / "pairs.tsv").read_bytes(), "pairs.tsv"), counts_of(cohort(2)[0])
    assert emtscope.read_signature(folder).threshold != 4
    for data, all_called in ((new, True), (new.drop(EMT[:3]), False)):
        whole, beside, apart = (emtscope.predict_risk(data, one).table for one in (folder, folder / "pairs.tsv", alone))
        pd.testing.assert_frame_equal(beside, whole)
        called = apart["risk"].notna()
        assert apart["votes"].equals(whole["votes"])
        assert apart["risk"][called].tolist() == whole["risk"][called].tolist()
        assert (called.any(), called.all()) == (True, all_called)


def test_in_python_a_fit_s_pairs_stand_for_its_signature_until_they_are_changed(fit):
    values = cohort()[0]
    assert emtscope.predict_risk(values, fit.pairs).table.equals(emtscope.predict_risk(values, fit.signature).table)
    assert emtscope.predict_risk(values, fit.pairs[:5]).rule == "half"


def test_survival_knows_the_training_patients_in_python_too(fit):
    values, clinical = cohort()
    calls = emtscope.predict_risk(values, fit.signature).table
    assert calls["training"].equals(fit.risk["training"])
    assert "training-patients" in [
        note.code for note in emtscope.survival([calls, clinical], group="risk", **OUTCOME).notes
    ]


def test_counts_and_their_tpm_give_one_signature_and_the_same_votes():
    counts, clinical = emtscope.simulate_cohort(200, 0, seed=1)
    clinical["stage"] = 1 + (clinical["true_emt"] > 0.1) + 1 * (clinical["true_emt"] > 0.85)
    rates = counts.div(exon_lengths().reindex(counts.index).fillna(exon_lengths().median()), axis=0)
    tpm, columns = rates / rates.sum() * 1e6, {"stage": "stage", "time": "os_months", "event": "status"}
    fits = [emtscope.fit_pairs(data, clinical, **columns, genes=["CDH1"], **QUICK) for data in (counts, tpm)]
    pd.testing.assert_frame_equal(fits[0].steps, fits[1].steps)
    published = pd.DataFrame(fits[0].pairs.to_dict())
    for signature in (fits[0].signature, fits[1].signature, published):
        for data in (counts, tpm):
            assert emtscope.predict_risk(data, signature).table["votes"].equals(fits[0].risk["votes"])
    raw = (counts.loc[published["high"]].to_numpy() > counts.loc[published["low"]].to_numpy()).sum(axis=0)
    of_format_1 = replace(fits[1].signature, kind="unknown", corrects_input=False)
    assert emtscope.predict_risk(counts, of_format_1).table["votes"].tolist() == raw.tolist()
    assert emtscope.predict_risk(counts, fits[0].signature, units="umi").table["votes"].tolist() == raw.tolist()


def test_times_are_read_as_in_other_commands(fit_command, run, write):
    values, clinical = cohort()
    plain = fit_command([(values, clinical)], "--time-unit=weeks", out="plain")
    assert f"followed to {clinical['days'][clinical['stage'] == 'II'].median():g} weeks" in plain.said
    dated = clinical.assign(entry=40_000 + np.arange(300), days=clinical["days"] + 40_000 + np.arange(300))
    assert fit_command([(values, dated)], "--start=entry").table("screen").equals(plain.table("screen"))
    inputs = write(values), "--signature", plain.folder, "--time=days", "--event=relapse", "--clinical"
    tested = run("pairs", "predict", *inputs, write(dated, "c.tsv"), "--start=entry").table("cox")
    assert tested.equals(run("pairs", "predict", *inputs, write(clinical, "c.tsv")).table("cox"))


def test_gaps_in_a_sample_do_not_make_it_safer():
    values, clinical = cohort(2, 100)
    values.loc[EMT[:2]], table = 30.5, pd.DataFrame({"high": EMT[:2], "low": STABLE[:2]})
    values.loc[EMT[0], clinical["relapse"] == 0] = np.nan
    result = emtscope.evaluate_signature(values, clinical, signature=table, **OUTCOME)
    assert result.judgement.performance["c"].tolist() == [0.5, 0.5]


def test_predicting_into_the_folder_of_the_fit_keeps_the_fit(fit_command, run, write, tmp_path):
    before = {path.name: path.read_bytes() for path in fit_command([cohort()]).folder.iterdir()}
    values, clinical = cohort(2, 60)
    outcome = "--clinical", write(clinical, "c.tsv"), "--time=days", "--event=relapse"
    done = run("pairs", "predict", write(values), "--signature", tmp_path / "out", *outcome)
    assert len(done.table("risk")) == 60
    for name, content in before.items():
        taken = name in ("risk.tsv", "performance.tsv", "run.json")
        assert (done.folder / ("pairs-fit." * taken + name)).read_bytes() == content


def test_a_signature_of_format_1_gives_its_stored_answers():
    signature = emtscope.read_signature(FIXTURES / "signature_v1.json")
    stored = pd.read_csv(FIXTURES / "signature_v1_answers.tsv", sep="\t", index_col=0)
    risk = emtscope.predict_risk(stored[signature.genes].T, FIXTURES / "signature_v1.json", units="counts")
    assert risk.seen["screened"].tolist() == [True] * 2 + [False] * (len(stored) - 2)
    table = risk.table
    columns = ["votes", "risk", "threshold"]
    assert table[columns].to_csv() == stored[columns].astype({"votes": "Int64"}).to_csv()


@pytest.mark.parametrize(
    "damage",
    [
        {"pairs": []},
        {"threshold": 99},
        {"patients": [{"votes": "01", "lead": 0}]},
        {"lengths": {"E1": 0}},
        {"screened": [{"votes": "2", "checksum": ""}]},
    ],
)
def test_a_damaged_signature_is_refused(write, damage):
    with pytest.raises(InputError, match="is damaged"):
        emtscope.read_signature(write(json.dumps(json.loads((FIXTURES / "signature_v1.json").read_text()) | damage)))


def test_only_tumours_are_described(simulated, write):
    table = write("high\tlow\nVIM\tCDH1\nVIM\tCLDN7\nZEB1\tGRHL2\nFN1\tEPCAM\n")
    risk = emtscope.predict_risk(simulated[0], table, clinical=simulated[1])
    assert (len(risk.table), list(risk.tables)) == (126, ["genes", "risk", "pairs_found"])
    assert "of 120 samples" in risk.summary()
    with pytest.raises(NotComputableError, match="gene_lengths="):
        emtscope.predict_risk(simulated[0], replace(emtscope.read_signature(table), kind="array", corrects_input=False))


OUTCOME = {"time": "days", "event": "relapse"}


@pytest.mark.parametrize("units", ["same", "other"])
@pytest.mark.parametrize(("where", "role"), [("stage!=II", "screened"), ("stage=II", "training")])
def test_no_tumour_that_made_a_signature_validates_it(fit, units, where, role):
    values, clinical = cohort()
    assert fit.risk["screened"].tolist() == (clinical["stage"] != "II").tolist()
    values = values if units == "same" else values + 1
    result = emtscope.evaluate_signature(values, clinical, signature=fit.signature, where=where, **OUTCOME)
    part = result.report
    assert part.tables["risk"][role].all()
    assert not result.independent
    assert any("cannot be validated" in finding.headline for finding in part.findings)


def test_new_patients_are_not_taken_for_known_ones(fit):
    for seed in range(1, 11):
        assert not emtscope.predict_risk(cohort(seed)[0], fit.signature).seen.any(axis=None)


def test_a_few_known_patients_are_left_out_of_the_test(fit, tmp_path):
    (old, old_table), (new, new_table) = cohort(), cohort(2, 100)
    emtscope.write_signature(fit.signature, tmp_path / "signature.json")
    both = new.join(old.iloc[:, :30]), pd.concat([new_table, old_table])
    mixed, alone = (
        emtscope.evaluate_signature(*data, signature=tmp_path, covariates="age", compare="state", **OUTCOME)
        for data in (both, (new, new_table))
    )
    assert mixed.independent
    pd.testing.assert_frame_equal(mixed.judgement.performance, alone.judgement.performance)
    pd.testing.assert_frame_equal(mixed.judgement.cox, alone.judgement.cox)
    assert "leaves out the 30 patients" in " ".join(mixed.notes)
    assert mixed.judgement.when.endswith(" days")
    assert "than state (C 0." in mixed.report.findings[-1].headline


@pytest.mark.parametrize(
    ("shuffles", "p", "words"),
    [(39, 0.025, "outcomes confirm"), (39, 0.2, "do not confirm it (p = 0.2)"), (0, 0, "a verdict also needs 20")],
)
def test_the_verdict_gives_its_grounds(fit, shuffles, p, words):
    performance = fit.performance.copy()
    performance.loc[performance["statistic"] == "shuffled_p", "estimate"] = p
    changed = replace(fit, performance=performance, shuffles=fit.shuffles[:shuffles])
    assert words in changed.report.findings[0].headline


def test_python_selects_samples_and_joins_tables_as_the_command_does():
    values, clinical = cohort()
    tables = [clinical[["age"]], clinical.drop(columns="age")]
    found = emtscope.fit_pairs(values, tables, where="age>50", **COLUMNS, **QUICK)
    assert found.risk.index.equals(clinical.index[clinical["age"] > 50])


def test_risk_has_the_same_colours_in_every_figure():
    low, high = colours(["low", "high"])
    assert colours(["High risk", "low-risk"]) == [high, low]
    assert colours(["not high", "high"])[1] == high
    three = colours(["low", "middle", "high"])
    assert (three[::2], len(set(three))) == ([low, high], 3)


def test_python_writes_what_the_commands_write(fit_command, run, write, tmp_path):
    def same(result, done):
        ours, theirs = result.write(tmp_path / result.command, report=False), done.folder
        files = {path.name for path in theirs.iterdir()}
        assert {path.name for path in ours.iterdir()} == files
        assert [name for name in files if (ours / name).read_bytes() != (theirs / name).read_bytes()] == ["run.json"]

    done = fit_command([cohort(), cohort(1)])
    data, tables = ([tmp_path / f"{kind}{i}.tsv" for i in range(2)] for kind in ("values", "clinical"))
    fit = emtscope.fit_pairs(data, tables, **COLUMNS, shuffles=20, cv_repeats=2)
    same(fit, done)
    assert list(json.loads((done.folder / "run.json").read_text())["input"]) == ["values0", "values1"]
    new = write(cohort(2, 30)[0])
    same(emtscope.predict_risk(new, fit), run("pairs", "predict", new, "--signature", done.folder, out="calls"))


def test_calls_go_into_an_anndata(fit):
    from anndata import AnnData

    adata = AnnData(cohort(2, 30)[0].T)
    risk = emtscope.predict_risk(adata, fit)
    risk.add_to(adata)
    assert adata.obs.to_dict("list") == risk.table[["votes", "risk"]].add_prefix("emt_").to_dict("list")
    emtscope.evaluate_signature(adata, signature={"a": fit, "b": fit.pairs[:3]}).add_to(adata, prefix="")
    assert adata.obs.columns[2:].tolist() == ["a_votes", "a_risk", "b_votes", "b_risk"]
    assert repr(fit.signature) == f"<Signature of 8 pairs with threshold {fit.signature.threshold}>"


def test_a_share_far_from_training_is_a_caution(fit):
    values = cohort(2, 100)[0]
    assert not emtscope.predict_risk(values, fit).cautions
    values.loc[fit.pairs["high"]] += 1
    with pytest.warns(emtscope.EmtscopeWarning, match="share of high risk, 100%"):
        emtscope.predict_risk(values, fit)
