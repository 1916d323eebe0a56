"""What a clinical column means is checked by its values, also under names that no list holds."""

import numpy as np
import pandas as pd
import pytest
from follow_ups import BASE, CODES, DEAD, ENTRY, EXIT, N, advice, assert_clean, outcome, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

import emtscope
from emtscope.clinical.patients import patients_of, tissue_kinds
from emtscope.clinical.tissue_words import NORMAL
from emtscope.clinical.variables import grouping, measured
from emtscope.clinical.where import matching


def codes(found):
    return [note.code for note in found.notes]


@pytest.mark.parametrize("other", ["last_followup", "Nachbeobachtung"])
@pytest.mark.parametrize("none", [np.nan, 0])
def test_the_column_that_fills_the_gaps_is_named(other, none):
    table = BASE.drop(columns="time").assign(os_days=BASE["time"].where(DEAD, none))
    with pytest.raises(emtscope.InputError, match="would bias") as error:
        outcome(table, "os_days")
    assert "where=" not in str(error.value)
    table[other] = BASE["time"].where(~DEAD, none)
    with pytest.raises(emtscope.InputError, match="would bias") as error:
        outcome(table, "os_days")
    assert_clean(outcome(table, advice(error, "time")))


def test_events_alone_may_not_lack_their_time():
    large = simulated(400, 3)
    deaths = large.index[large["status"] == 1]
    table = large.assign(time=large["time"].drop(deaths[::8]))
    with pytest.raises(emtscope.InputError, match="would bias") as error:
        outcome(table)
    assert outcome(table[matching(table, [advice(error, "where")])[0]]).used.all()
    assert "events-without-time" in codes(outcome(large.assign(time=large["time"].drop(deaths[::30]))))
    never_followed = large.index.difference(deaths)[::10]
    assert "events-without-time" not in codes(outcome(large.assign(time=large["time"].drop(never_followed))))


@pytest.mark.parametrize("name", ["zensiert", "vivo", "ongoing", "nonrelapse", "status_vivo", "OS"])
def test_one_is_not_the_event_where_the_times_deny_it(name):
    for alive in (~DEAD, (~DEAD).astype(int))[: 1 if name == "OS" else 2]:
        table = BASE.assign(**{name: alive})
        with pytest.raises(emtscope.InputError, match="event_values="):
            outcome(table, event=name)
        assert_clean(outcome(table, event=name, event_values=[str(alive[DEAD].iloc[0])]))


@pytest.mark.parametrize(
    ("name", "yes", "no", "inferred"),
    [("distant_met", "yes", "no", False), ("OS", True, False, True), ("OS", 1, 0, False), ("e.rfs", 1, 0, False),
     ("fustat", 1, 0, False), ("PFI", 1, 0, False), ("muerto", 1, 0, True)],
)  # fmt: skip
def test_ordinary_statuses_are_read(name, yes, no, inferred):
    assert_clean(found := outcome(BASE.assign(**{name: np.where(DEAD, yes, no)}), event=name))
    assert ("event-inferred" in codes(found)) == inferred


@pytest.mark.parametrize("name", ["pfs_event", "progressed", "status"])
def test_a_later_death_does_not_matter_for_progression(name):
    died = DEAD & (BASE.index % 4 > 0)
    table = BASE.assign(follow_up_days=BASE["time"], days_to_death=(BASE["time"] + 200).where(died), **{name: DEAD})
    assert_clean(outcome(table, "follow_up_days", name))


@pytest.mark.parametrize(("name", "scale"), [("age_at_death", 1), ("age_days", 365.25), ("exit", 1), ("years", 1)])
def test_an_age_is_no_duration(name, scale):
    table = BASE.assign(**{name: (BASE["age"] + BASE["time"] / 365.25) * scale})
    with pytest.raises(emtscope.InputError, match=r"holds ages.*start='age'") as error:
        outcome(table, name)
    assert outcome(table, advice(error, "time")).used.all()


def test_the_lifespan_of_mice_is_a_duration():
    assert_clean(outcome(BASE.assign(age_days=BASE["time"] / 5), "age_days"), scale=5)


@pytest.mark.parametrize("written", [lambda span: span, lambda span: span.astype(str)])
def test_differences_of_dates_are_days(written):
    table = BASE.assign(time=written(EXIT - ENTRY))
    assert_clean(found := outcome(table))
    assert found.time_unit == "days"
    assert_clean(outcome(table, time_unit="months"), scale=30.4375)


@pytest.mark.parametrize("form", ["%Y-%m", "%m/%Y", "%b %Y"])
def test_dates_without_a_day_are_named(form):
    table = BASE.assign(time=EXIT.dt.strftime(form), surgery=ENTRY.dt.strftime(form))
    with pytest.raises(emtscope.InputError, match="holds dates"):
        outcome(table)
    with pytest.raises(emtscope.InputError, match="only the month is known"):
        outcome(table, start="surgery")


@pytest.mark.parametrize("name", ["patient_id", "Pseudonym"])
@pytest.mark.parametrize("suffixes", [("_1", "_2"), ("a", "b"), ("", ".1"), ("-T1", "-T2"), ("", " (2)")])
def test_a_suffix_makes_no_second_patient(name, suffixes):
    parts = [BASE.assign(**{name: [f"X-{code}{suffix}" for code in CODES]}) for suffix in suffixes]
    table = pd.concat([parts[0], parts[1][:30]], ignore_index=True)
    assert_clean(outcome(table))
    assert outcome(table, patient=name).used.all()


@pytest.mark.parametrize(("copies", "columns"), [(N, ["arm"]), (N, ["arm", "age"]), (30, ["arm", "age"])])
def test_copies_without_an_identifier_stop(copies, columns):
    table = pd.concat([BASE, BASE[:copies]], ignore_index=True)[[*columns, "time", "status"]]
    table["nr"] = table.index
    with pytest.raises(emtscope.InputError, match="Remove the copies"):
        outcome(table)
    assert outcome(table, patient="nr").used.all()


@settings(max_examples=25)
@given(st.integers(20, 2000), st.integers(0, 1000), st.sampled_from([1, 30, 365]), st.booleans())
def test_tied_times_and_numbered_names_are_no_copies(n, seed, step, with_age):
    table = simulated(n, seed).assign(name=[f"cage{i // 4}_{i % 4}" for i in range(n)])
    table = table.assign(time=np.ceil(table["time"] / step)).drop(columns=[] if with_age else "age")
    assert outcome(table, time_unit="days").used.all()


@pytest.mark.parametrize(("key", "labels"), [("pair", ["a", "b"]), ("Nr", ["case", "control"]), ("Satz", ["a", "b"])])
def test_matched_pairs_are_two_patients(key, labels):
    table = BASE.assign(arm=np.resize(labels, N), age=BASE["age"][BASE.index // 2].to_numpy())
    table.insert(0, key, [f"M{i // 2}" for i in range(N)])
    assert_clean(outcome(table))
    assert key == "Satz" or patients_of(table, None).is_unique


def test_visits_are_not_told_to_keep_the_first():
    visits = [BASE.assign(patient=CODES, time=BASE["time"] / 2, status=0), BASE.assign(patient=CODES)]
    with pytest.raises(emtscope.InputError, match="last visit") as error:
        outcome(pd.concat(visits, ignore_index=True))
    assert "repeats=" not in str(error.value)


@pytest.mark.parametrize(
    ("name", "real", "missing"),
    [("grade", [1, 2, 3], [9]), ("grade", [1, 2, 3], [-1]), ("ecog", [0, 1, 2], [8, 9]), ("sex", [1, 2], [98]),
     ("age", range(35, 90), [-1]), ("age", range(35, 90), [98, 99]), ("age", range(35, 90), [0]),
     ("nodes", range(20), [-1]), ("size", [1.5, 2.2, 4.0], [-1]),
     ("call", [-1, 0, 1], []), ("cna", [-1, 0, 1, 2], []), ("arm", [-1, 1], []), ("gleason", [6, 7, 9], []),
     ("age", range(60, 100), []), ("age", range(18), []), ("percent", [5, 40, 80, 98, 99], []),
     ("day", [0, 1, 2, 9], []), ("level", [-1, 0.3, 2.5, 6.1], [])],
)  # fmt: skip
def test_small_codes_for_missing(name, real, missing):
    values = [*np.resize(list(real), 120), *missing * 5]
    assert measured(pd.DataFrame({name: values}), name, []).isna().tolist() == [False] * 120 + [True] * 5 * len(missing)


@pytest.mark.parametrize(
    ("cells", "kept"),
    [("present|null", True), ("WT|het|null", True), ("wild-type|overexpressed|Null", True), ("positive|null", True),
     ("M|F|null", False), ("positive|negative|NULL", False), ("present|absent|null", False), ("1|2|null", False)],
)  # fmt: skip
def test_null_is_a_genotype_or_missing(write, cells, kept):
    frame = pd.DataFrame({"x": cells.split("|") * 2, "y": "1"})
    for table in (frame, emtscope.read_clinical(write(frame))):
        assert grouping(table, "x", []).notna().all() == kept
        assert matching(table, ["x=null"])[0].sum() == 2


@pytest.mark.parametrize(
    ("name", "tumours", "normals"),
    [("group", "colorectal cancer", "normal mucosa"), ("Gruppe", "CRC|adenoma", "healthy control"),
     ("diagnosis", "adenocarcinoma", "benign"), ("tissue", "prostate cancer", "benign prostate"),
     ("site", "HCC", "paracancerous"), ("class", "tumor", "non-tumor"), ("histology", "carcinoma", "normal colon"),
     ("type", "benign|atypical|malignant", ""), ("tissue", "carcinoma|benign tumor", ""),
     ("node_pathology", "benign|metastasis", ""), ("extent", "tumor confined|tumor invades adjacent organs", ""),
     ("bmi_group", "obese|healthy weight", ""), ("variant_class", "benign|VUS|pathogenic", "")],
)  # fmt: skip
def test_normal_tissue_in_any_column(name, tumours, normals):
    cells = [*tumours.split("|"), *filter(None, [normals])]
    assert "|".join(np.array(cells)[tissue_kinds(pd.DataFrame({name: cells})) == NORMAL]) == normals


def test_benign_patients_stay_where_they_are_what_is_compared():
    table = BASE.assign(diagnosis=np.where(BASE["arm"] == "treated", "benign", "malignant"))
    assert_clean(outcome(table))


def test_our_own_words_are_not_cut():
    with pytest.raises(emtscope.InputError, match="' 60 times"):
        outcome(BASE.assign(status=np.resize(["x" * 100, "y" * 100], N)))


def test_a_hundred_strata():
    table = simulated(600, 2).assign(centre=[f"C{i // 6}" for i in range(600)])
    result = emtscope.survival(table, time="time", event="status", group="arm", strata="centre")
    assert result.outcome.used.all()
