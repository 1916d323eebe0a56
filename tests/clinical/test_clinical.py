"""Clinical columns, joins, and who enters a survival analysis."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import emtscope
from emtscope.clinical.columns import levels
from emtscope.clinical.join import join_tables
from emtscope.clinical.where import matching


@pytest.fixture(scope="module")
def trial():
    rng = np.random.default_rng(3)
    return pd.DataFrame({
        "id": [f"P{i}" for i in range(80)],
        "days": rng.integers(1, 3000, 80),
        "status": rng.integers(0, 2, 80),
        "arm": rng.choice(["drug", "placebo"], 80),
        "stage": rng.integers(1, 5, 80),
        "marker": rng.normal(size=80).round(4),
    })  # fmt: skip


def cox(table, **options):
    return emtscope.survival(
        table, time="days", event="status", group="arm", covariates=["stage", "marker"], **options
    ).cox.terms


@pytest.mark.parametrize(
    "words",
    [("Alive", "Dead"), ("0:LIVING", "1:DECEASED"), ("no", "YES"), (False, True), ("0.0", "1.0"), ("censored", "event"),
     ("0:DiseaseFree", "1:Recurred/Progressed"), ("0:ALIVE OR DEAD TUMOR FREE", "1:DEAD WITH TUMOR")],
)  # fmt: skip
def test_status_as_people_write_it(trial, words):
    assert_frame_equal(cox(trial.assign(status=trial["status"].map(dict(enumerate(words))))), cox(trial))


@pytest.mark.parametrize(
    ("column", "words"),
    [
        ("status", (1, 2)),
        ("status", ("NED", "AWD")),
        ("censored", (0, 1)),
        ("alive", ("no", "yes")),
        ("disease_free_status", ("yes", "no")),
        ("relapse_free_5y", (1, 0)),
        ("survival", (True, False)),
        ("status", ("1:LIVING", "0:DECEASED")),
    ],
)
def test_a_status_that_could_mean_two_things_stops(trial, column, words):
    table = trial.drop(columns="status").assign(**{column: trial["status"].map(dict(enumerate(words)))})
    with pytest.raises(emtscope.InputError, match=r"ambiguous.*event_values="):
        emtscope.survival(table, time="days", event=column)
    stated = emtscope.survival(table, time="days", event=column, event_values=words[1])
    assert stated.outcome.event.tolist() == trial["status"].tolist()


@pytest.mark.parametrize(
    "words", [("I", "II", "III", "IV"), ("Stage IA", "STAGE IIB", "stage IIIC1", "Stage IV"), ("1a", "2", "3b", "4.0")]
)
def test_stage_as_people_write_it(trial, words):
    assert_frame_equal(cox(trial.assign(stage=trial["stage"].map(dict(enumerate(words, 1))))), cox(trial))
    assert cox(trial)["term"].tolist() == ["arm=drug", "stage=II", "stage=III", "stage=IV", "marker"]


def test_a_table_as_a_spreadsheet_saved_it(trial, write):
    messy = trial.rename(columns=lambda name: f" {name.upper()}")
    messy.loc[:5, " ARM"] = messy.loc[:5, " ARM"].str.upper() + " "
    text = "Trial export;;;;;\r\n\r\n" + messy.to_csv(sep=";", decimal=",", index=False) + ";;;;;\r\n"
    ours = cox(emtscope.read_clinical(write(text.encode("utf-16"))))
    np.testing.assert_allclose(ours["coef"], cox(trial)["coef"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"days": "-4"}, "negative time"),
        ({"days": "about 30"}, "row 2, holds 'about 30'"),
        ({"marker": ">89"}, "holds '>89' where a number is needed"),
        ({"status": "2"}, "ambiguous"),
        ({"id": "P1"}, "one tumour per patient"),
    ],
)
def test_bad_cells_stop(trial, change, message):
    table = trial.astype(str)
    table.loc[2, list(change)] = list(change.values())
    with pytest.raises(emtscope.InputError, match=message):
        cox(table)


def test_a_group_without_events_has_no_hazard_ratio_and_is_not_the_reference(trial, run, write):
    table = trial.assign(arm=np.where((trial["status"] == 0) & (trial.index < 30), "control", trial["arm"]))
    done = run("survival", write(table), "--time", "days", "--event", "status", "--group", "arm")
    terms = done.table("cox")
    assert terms.loc["arm=control", ["coef", "se", "hr", "lower", "upper", "p"]].isna().all()
    assert terms.loc["arm=drug", "coef"] == pytest.approx(
        emtscope.survival(table[table["arm"] != "control"], time="days", event="status", group="arm").cox.terms["coef"][
            0
        ]
    )
    assert "no events" in done.said
    assert done.table("logrank").loc["all", "df"] == 2


def test_reference_level_and_forms_of_a_covariate(trial):
    assert cox(trial, reference={"ARM": "Drug"})["coef"][0] == pytest.approx(-cox(trial)["coef"][0])
    forms = emtscope.survival(trial, time="days", event="status", covariates=["linear(stage)", "log(days)"]).cox
    assert forms.terms["term"].tolist() == ["stage", "log(days)"]


def test_several_tables_are_joined_by_identifier(trial, run, write):
    first, second = (
        trial[["id", "days", "status"]],
        trial[["marker", "arm", "stage", "id"]][::-1].reset_index(drop=True),
    )
    options = ["--time", "days", "--event", "status", "--group", "arm", "--covariates", "stage,marker"]
    np.testing.assert_allclose(
        run("survival", write(first, "a.tsv"), write(second, "b.tsv"), *options).table("cox")["coef"],
        cox(trial)["coef"],
    )
    second["id"] = "Q" + second["id"]
    run("survival", write(first, "a.tsv"), write(second, "b.tsv"), *options).refused(
        "No identifier", "QP79", "P0", "--id"
    )


def joined(names, **tables):
    return join_tables(
        pd.DataFrame(index=pd.Index(names, name="sample")), {k: pd.DataFrame(t) for k, t in tables.items()}
    )[0]


@pytest.mark.parametrize(
    ("samples", "rows"),
    [
        (["a-1", "a.1"], ["a.1", "a-1"]),
        (["X12.B", "S 2"], ["s_2", "12-b"]),
        (["TCGA.AA.0001.01A", "TCGA.AA.0002.01A"], ["TCGA-AA-0002", "TCGA-AA-0001"]),
        (["TCGA-AA-0001-01A-11R-A37K-07", "TCGA-AA-0001-11A"], ["TCGA-AA-0001-11", "TCGA-AA-0001-01"]),
        (["007", "12"], ["12.0", "7"]),
    ],
)
def test_identifiers_match_however_they_were_mangled(samples, rows):
    assert joined(samples, t={"id": rows, "x": [2, 1]})["x"].tolist() == [1, 2]


def test_a_patient_s_barcode_finds_the_tumour_row():
    table = {"id": ["TCGA-AA-0001-11", "TCGA-AA-0001-01"], "x": [2, 1]}
    assert joined(["TCGA-AA-0001"], t=table)["x"].tolist() == [1]


def test_a_patient_table_follows_the_table_that_links_samples():
    patients, links = (
        {"PATIENT_ID": ["q", "p"], "age": [70, 50]},
        {"SAMPLE_ID": ["s1", "s2", "s3"], "PATIENT_ID": ["p", "p", "q"]},
    )
    assert joined(["s1", "s2", "s3"], patients=patients, links=links)["age"].tolist() == [50, 50, 70]


def test_rows_that_disagree_stop_only_what_uses_them():
    table = joined(
        ["a", "b"], t={"id": ["a", "a", "b"], "days": [5, 5, 9], "status": [1, 1, 1], "drug": ["x", "y", "x"]}
    )
    assert emtscope.survival(table, time="days", event="status").outcome.time.tolist() == [5, 9]
    with pytest.raises(emtscope.InputError, match="sample a, has conflicting values: x, y"):
        emtscope.survival(table, time="days", event="status", group="drug")


def test_two_columns_that_match_differently_need_id():
    with pytest.raises(emtscope.InputError, match="id="):
        joined(["a", "b"], t={"old_id": ["a", "b"], "new_id": ["b", "a"]})


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("stage=II", [1, 2]), ("stage=2,4", [1, 2, 3]), ("Stage=IIB", [2]), ("stage>II", [3]), ("age<60", [0]),
        ("age>=60", [1, 2, 3]), ("drug!=Yes", [1, 2, 4]), ("drug=NA", [2, 4]), ("age=60.0", [1]),
    ],
)  # fmt: skip
def test_where(condition, kept):
    table = pd.DataFrame({
        "stage": ["Stage I", "Stage IIA", "Stage IIB", "Stage IV", None],
        "age": ["50", "60", "70", "80", None],
        "drug": ["yes", "no", None, "YES", "unknown"],
    })  # fmt: skip
    assert np.flatnonzero(matching(table, [condition])[0]).tolist() == kept


@pytest.mark.parametrize(
    ("condition", "kept"),
    [("n=N1", [1, 2, 3]), ("n=n1a", [2]), ("n!=N1", [0, 4, 5]), ("n>=N1", [1, 2, 3, 4]), ("n=N0", [0])],
)
def test_a_category_of_tnm_includes_its_subcategories(condition, kept):
    table = pd.DataFrame({"n": ["N0 (i-)", "N1", "N1A", "pN1mi", "N2b", "NX"]})
    assert np.flatnonzero(matching(table, [condition])[0]).tolist() == kept


@pytest.mark.parametrize("condition", ["age", "age>__import__('os')", "age=99", "agee=1"])
def test_where_refuses(condition):
    with pytest.raises(emtscope.InputError):
        matching(pd.DataFrame({"age": ["1"]}), [condition])


@pytest.mark.parametrize("numbers", ["", "No."])
def test_row_numbers_never_join(trial, run, write, numbers):
    first, second = trial[["id", "days", "status"]], trial[["id", "arm"]][::-1].reset_index(drop=True)
    second.loc[:9, "id"] = [f"other{i}" for i in range(10)]
    paths = [write(table.to_csv(index_label=numbers), name) for table, name in ((first, "a.csv"), (second, "b.csv"))]
    options = ["--time", "days", "--event", "status", "--group", "arm"]
    events = run("survival", *paths, *options).table("medians")["events"]
    assert events.to_dict() == trial[:70].groupby("arm")["status"].sum().to_dict()
    write(second.drop(columns="id").to_csv(index_label=numbers), "b.csv")
    run("survival", *paths, *options).refused("never matched by position")


def test_normal_tissue_keeps_its_own_row_although_its_patient_has_a_tumour():
    names = [f"TCGA-AA-000{i}-{kind}" for i in range(3) for kind in ("01", "11")]
    table = joined(
        names,
        a={"sample": names, "patient": [name[:12] for name in names]},
        b={"sample": names, "votes": list("abcdef")},
    )
    assert table["votes"].tolist() == list("abcdef")


def test_a_rival_identifier_that_matches_fewer_still_stops():
    with pytest.raises(emtscope.InputError, match="id="):
        joined(["1", "2", "3"], t={"id": ["1", "2", "3"], "sample_id": ["3", "1", "9"]})


def test_decimal_commas_leave_stage_and_status_as_they_are(trial):
    commas = trial.assign(**{name: trial[name].astype(str) + ",0" for name in ("days", "status", "stage")})
    assert_frame_equal(cox(commas), cox(trial))
    for condition in ("status=1", "status=1,0"):
        assert matching(commas, [condition])[0].tolist() == (trial["status"] == 1).tolist()
    assert matching(trial, ["status=1,0"])[0].all()
    assert levels(pd.DataFrame({"dose": ["1", "1,000"]}), "dose").nunique() == 2


@pytest.mark.parametrize(("code", "missing"), [(999, True), (-9, True), (-99, True), (99, False)])
def test_a_number_far_from_the_rest_is_a_code_for_missing(trial, code, missing):
    age = (60 + 10 * trial["marker"]).round()
    coded = trial.assign(marker=age.mask(trial.index < 4, code))
    assert_frame_equal(cox(coded), cox(trial.assign(marker=age.mask(trial.index < 4, np.nan if missing else code))))
    for name, left_out in (("marker", missing), ("linear(marker)", False)):
        result = emtscope.survival(coded, time="days", event="status", covariates=[name])
        assert result.cox.summary["n"] == 80 - 4 * left_out
        assert ("code for missing" in " ".join(result.notes)) == left_out


def test_tx_is_missing_and_a_slope_of_few_values_is_named(trial):
    table = trial.assign(t=np.resize(["pT1", "pT2", "pT2", "pTX"], 80), grade=np.resize([1, 2, 3, 4, 5], 80))
    result = emtscope.survival(table, time="days", event="status", covariates=["t", "grade"])
    assert result.cox.terms["term"].tolist() == ["t=pT2", "grade"] and result.cox.summary["n"] == 60
    assert "pTX (20 rows)" in " ".join(result.notes) and "factor(grade)" in " ".join(result.notes)


@pytest.mark.parametrize("name", ["plate", "Centre ID", "seq_batch"])
def test_numbers_that_only_name_groups_have_no_slope(trial, name):
    table = trial.assign(**{name: np.resize([1, 2, 3], 80)})
    terms = emtscope.survival(table, time="days", event="status", covariates=[name]).cox.terms["term"]
    assert terms.tolist() == [f"{name}=2", f"{name}=3"]


def test_a_column_that_begins_with_the_name_is_suggested(trial):
    with pytest.raises(emtscope.InputError, match=r"Did you mean cms_consortium\?"):
        emtscope.survival(trial.assign(msi=1, cms_consortium=1), time="days", event="status", group="cms")


def test_survival_joins_a_list_of_tables_and_selects(trial):
    parts = [trial.drop(columns="marker"), trial.set_index("id")["marker"][::-1]]
    assert_frame_equal(cox(parts, where="stage>1"), cox(trial[trial["stage"] > 1]))
    with pytest.raises(emtscope.InputError, match="does not exist"):
        cox(["clinical.tsv"])


def test_a_time_that_only_the_dead_have_stops(trial):
    with pytest.raises(emtscope.InputError, match="last follow-up"):
        cox(trial.assign(days=trial["days"].where(trial["status"] == 1)))


@pytest.mark.parametrize("column", ["tissue:ch1", "source_name_ch1", "Sample Type"])
def test_words_for_normal_tissue(trial, column):
    words = ["Tumour with matched normal", "Non-tumor liver", "adjacent normal", "Normal-like carcinoma"] * 20
    used = emtscope.survival(trial.assign(**{column: words}), time="days", event="status").outcome.used
    assert used.tolist() == [True, False, False, True] * 20


@pytest.mark.parametrize(
    "written",
    ["untreated|0 h|8h|1d|3 days|10d", "Low risk|Intermediate risk|High risk", "low-risk|high-risk", "LowRisk|HighRisk",
     "L|H", "EMTlow|EMThigh", "very low|low|high|very high", "pre|post", "Pre-treatment|On-treatment|Post-treatment",
     "Solid Tissue Normal|Primary Tumor|Metastatic", "mss|msi", "MSS|MSI-L|MSI-H", "pMMR|dMMR", "E|E/M|M", "ER-|ER+",
     "KRAS wild-type|KRAS mutant", "non-metastatic|metastatic", "unmethylated|methylated", "control|low dose|high dose",
     "sensitive|resistant", "Basal|LumA|Normal-like", "HER2|luminal|triple negative", "-2|-1|0|1", "F|M", "L|R"],
)  # fmt: skip
def test_levels_come_in_a_sensible_order(written):
    order = written.split("|")
    assert levels(pd.DataFrame({"x": sorted(order)}), "x").cat.categories.tolist() == order
