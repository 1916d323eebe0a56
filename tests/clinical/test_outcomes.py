"""Tables as registries and hospitals keep them give the clean table's patients, times and events, or stop."""

import numpy as np
import pandas as pd
import pytest
from follow_ups import BASE, CODES, DEAD, ENTRY, EXIT, N, advice, assert_clean, outcome, simulated
from hypothesis import given
from hypothesis import strategies as st

import emtscope
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.patients import patients_of, tissue_kinds
from emtscope.clinical.tissue_words import NORMAL
from emtscope.clinical.variables import grouping
from emtscope.clinical.where import matching


def repeated(table, times):
    rows = table.loc[table.index.repeat(np.resize(times, len(table)))].sample(frac=1, random_state=0)
    return rows.reset_index(drop=True)


@pytest.mark.parametrize("times", [[2], [1, 4, 2, 9], [2] + [1] * N])
@pytest.mark.parametrize(
    ("name", "ids"),
    [("record_id", CODES), ("Pseudonym", CODES), ("Fallnummer", np.arange(N) * 37 % 1009 + 500_000),
     ("cases.submitter_id", CODES), ("who", [f"TCGA-ZZ-{i:04}" for i in range(N)]), ("lfd", range(1, N + 1))],
)  # fmt: skip
def test_a_patient_counts_once_whatever_the_column_is_called(name, ids, times):
    table = repeated(pd.concat([pd.Series(ids, name=name), BASE], axis=1), times)
    if len(table) > N + 1:
        table = table.assign(treatment_id=[f"T{i}" for i in table.index], centre="Bonn").iloc[:, ::-1]
    assert_clean(outcome(table))


def test_samples_of_one_patient_stop_where_each_has_its_own_values():
    table = repeated(BASE.assign(mrn=CODES), [1, 1, 2])
    table.index = pd.Index([f"S{i}" for i in table.index], name="sample")
    with pytest.raises(emtscope.InputError, match="samples repeat for 40 patients"):
        read_outcome(table, {"time": "time", "event": "status"})
    assert_clean(read_outcome(table, {"time": "time", "event": "status", "repeats": "first"}))


def test_rows_of_one_patient_that_disagree_stop():
    table = repeated(BASE.assign(code=CODES), [2])
    table.loc[0, "time"] += 1
    with pytest.raises(emtscope.InputError, match="samples repeat for 1 patient;"):
        outcome(table)
    visits = table.assign(time=table["time"] + table.groupby("code").cumcount() * 90)
    with pytest.raises(emtscope.InputError, match="samples repeat for 120 patients"):
        outcome(visits)
    visits.insert(0, "nr", visits.pop("code").str[1:].astype(int))
    with pytest.raises(emtscope.InputError, match="samples repeat for 120 patients"):
        outcome(visits)


def test_of_a_patient_s_rows_the_fullest_is_used():
    table = pd.concat([BASE.assign(code=CODES, arm=None), BASE.assign(code=CODES)], ignore_index=True)
    assert outcome(table).used.tolist() == [False] * N + [True] * N


def test_of_the_gdc_s_diagnoses_the_primary_one_is_used():
    first = BASE.assign(**{"cases.submitter_id": CODES, "diagnoses.classification_of_tumor": "primary"})
    other = first[:30].assign(arm="other", **{"diagnoses.classification_of_tumor": "Prior primary"})
    assert outcome(pd.concat([other, first], ignore_index=True)).used.tolist() == [False] * 30 + [True] * N


def test_repeated_rows_are_found_without_an_outcome():
    tests = pd.DataFrame(np.random.default_rng(0).integers(0, 2, (N, 3)), columns=list("abc"))
    assert patients_of(repeated(tests.assign(code=CODES), [2]), None).nunique() == N
    assert patients_of(tests.assign(site_id=np.resize(CODES[:40], N)), None).nunique() == N


@given(st.integers(8, 300), st.integers(0, 1000), st.sampled_from([60, 400, 3650]), st.sampled_from([1, 30, 365]))
def test_patients_who_share_a_value_stay_apart(n, seed, end, step):
    table, rng = simulated(n, seed, end), np.random.default_rng(seed)
    table["time"] = np.ceil(table["time"] / step)
    table.loc[0, "status"] = 1
    shared = pd.DataFrame({
        "centre_id": rng.choice(CODES[: n // 3], n),
        "pair": [f"pair {i // 2}" for i in range(n)],
        "plate": np.arange(n) // 4,
        "born": 2020 - table["age"],
        "platelets": rng.integers(150, 450, n),
        "days": (table["time"] * step).astype(int),
        "entry": 44_000 - (table["time"] * step).astype(int),
        "entered": (pd.Timestamp("2020-01-01") - pd.to_timedelta(table["time"], "D")).dt.strftime("%d.%m.%Y"),
    })  # fmt: skip
    table = pd.concat([shared[rng.permutation(shared.columns)], table], axis=1)
    assert outcome(table, time_unit="days").used.all()


@pytest.mark.parametrize(
    ("death", "contact"),
    [("days_to_death", "days_to_last_follow_up"), ("demographic.days_to_death", "diagnoses.days_to_last_follow_up"),
     ("DeathMonths", "LastContactMonths")],
)  # fmt: skip
@pytest.mark.parametrize("none", [np.nan, 0, -99])
def test_time_of_death_and_of_last_contact_in_two_columns(death, contact, none):
    scale = 30 if "Months" in death else 1
    days = BASE["time"] / scale
    both = BASE.index % 7 == 0
    table = BASE.drop(columns="time").assign(**{death: days.where(DEAD, none), contact: days.where(~DEAD | both, none)})
    for one in (death, contact):
        with pytest.raises(emtscope.InputError, match="would bias") as error:
            outcome(table, one)
        assert advice(error, "time") == [death, contact]
    assert_clean(outcome(table, f"{death},{contact}"), scale=scale)
    assert_clean(outcome(table, [death, contact]), scale=scale)


def test_last_contact_does_not_stand_for_a_later_death():
    table = BASE.assign(days_to_death=BASE["time"].where(DEAD), followup_days=BASE["time"] * np.where(DEAD, 0.5, 1))
    for time in ("followup_days", "followup_days,days_to_death"):
        with pytest.raises(emtscope.InputError, match="cut short") as error:
            outcome(table, time)
        assert_clean(outcome(table, advice(error, "time")))


def test_times_that_are_missing_at_random_or_in_a_patient_s_other_rows_pass():
    known = BASE.index % 3 > 0
    assert_clean(outcome(BASE.assign(time=BASE["time"].where(known))), known)
    table = BASE.assign(code=CODES)
    assert_clean(outcome(pd.concat([table, table[DEAD].assign(time=np.nan)], ignore_index=True)))


def test_a_column_s_own_name_may_hold_a_comma():
    assert outcome(BASE.rename(columns={"time": "Survival, days"}), "survival, days").time_unit == "days"


def test_a_status_that_is_empty_for_the_censored_stops():
    table = BASE.assign(status=BASE["status"].where(DEAD))
    for stated in ([], ["1"]):
        with pytest.raises(emtscope.InputError, match="may be the censored") as error:
            outcome(table, event_values=stated)
    assert_clean(outcome(table[matching(table, [advice(error, "where")])[0]]), DEAD)
    assert_clean(outcome(table.fillna("unknown")), DEAD)


def counted(zero, step="D"):
    return lambda dates: (dates - pd.Timestamp(zero)) // pd.Timedelta(1, step)


SPELT = {
    **{form: lambda dates, form=form: dates.dt.strftime(form) for form in (
        "%Y-%m-%d", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%Y", "%d/%m/%Y", "%m/%d/%y", "%d-%b-%Y", "%d%b%Y", "%B %d, %Y",
        "%d %B %Y", "%Y/%m/%d", "%Y-%m-%dT00:00:00Z", "%m/%d/%Y 12:00 AM", "%Y%m%d", "%d-%b-%y")},
    "pandas": lambda dates: dates,
    "Excel": counted("1899-12-30"),
    "SAS": counted("1960-01-01"),
    "R": counted("1970-01-01"),
    "Unix": counted("1970-01-01", "s"),
    "SPSS": lambda dates: (counted("1970-01-01")(dates) + 141_428) * 86_400,
    "half Excel": lambda dates: dates.dt.strftime("%d.%m.%Y").mask(DEAD, counted("1899-12-30")(dates)),
}  # fmt: skip


@pytest.mark.parametrize("form", SPELT)
def test_dates_need_a_start_and_then_give_days(form):
    table = BASE.assign(time=SPELT[form](EXIT), surgery=SPELT[form](ENTRY))
    with pytest.raises(emtscope.InputError, match=r"holds dates.*start="):
        outcome(table)
    assert_clean(found := outcome(table, start="surgery"))
    assert found.time_unit == "days"


def test_dates_of_death_and_contact_in_months():
    table = BASE.assign(surgery=ENTRY, death_date=EXIT.where(DEAD), last_contact=EXIT.where(~DEAD))
    with pytest.raises(emtscope.InputError, match=r"time=\['death_date', 'last_contact']"):
        outcome(table, "last_contact", start="surgery")
    assert_clean(outcome(table, "death_date,last_contact", start="surgery", time_unit="months"), scale=30.4375)


def test_calendar_years_and_ages_are_counted_from_their_start():
    years = BASE["time"] / 365.25
    table = BASE.assign(born=2001, seen=2001 + years, age_at_end=BASE["age"] + years)
    with pytest.raises(emtscope.InputError, match="start="):
        outcome(table, "seen")
    assert_clean(outcome(table.assign(born=2000 + DEAD, seen=2000 + DEAD + years), "seen", start="born"), scale=365.25)
    assert_clean(outcome(table, "age_at_end", start="age"), scale=365.25)


@pytest.mark.parametrize(
    ("start", "end", "cause"),
    [("01/02/2010", "03/04/2012", "day or the month"), ("2010-01-02", "2012-03", "not a complete date"),
     ("2010-01-02", "2012-02-30", "not a complete date"), ("2010-01-02", "2009-03-04", "a date before 'start'"),
     ("1850-01-01", "2012-03-04", "longer than any life"), ("2010-01-02", "700", "not a complete date"),
     ("40000", "700", "leave out start=")],
)  # fmt: skip
def test_dates_that_cannot_be_trusted_stop(start, end, cause):
    with pytest.raises(emtscope.InputError, match=cause):
        outcome(BASE.assign(start=start, time=end), start="start")


@pytest.mark.parametrize(("name", "shift"), [("lifespan_days", 700), ("hours", 50_000), ("days", 1950)])
def test_durations_far_from_zero_are_no_dates(name, shift):
    assert outcome(BASE.assign(**{name: shift + BASE["time"] // 40}), name).used.all()


@pytest.mark.parametrize(
    ("name", "words"),
    [("os_unit", ("days", "months")), ("Unit", ("Day", "Mo.")), ("time_units", ("d", "m")),
     ("Einheit", ("Tage", "Monate"))],
)  # fmt: skip
def test_each_row_s_unit_is_read(name, words):
    months = BASE["arm"] == "treated"
    table = BASE.assign(os_time=BASE["time"] / np.where(months, 30.4375, 1), age_unit="years")
    with pytest.raises(emtscope.InputError, match="mix units"):
        outcome(table, "os_time")
    table[name] = np.where(months, words[1], words[0])
    assert_clean(found := outcome(table, "os_time"))
    assert found.time_unit == "days"
    table.loc[0, name] = None
    with pytest.raises(emtscope.InputError, match="where the unit"):
        outcome(table, "os_time")


def test_units_of_other_things_and_groups_cut_from_time_change_nothing():
    table = BASE.assign(
        age_unit=np.resize(["years", "months"], N), dosing=np.resize(["day", "week"], N), early=BASE["time"] < 300
    )
    assert_clean(outcome(table))


def test_days_under_the_name_of_months_stop():
    table = BASE.assign(os_months=BASE["time"])
    with pytest.raises(emtscope.InputError, match=r"longer than any life.*time_unit="):
        outcome(table, "os_months")
    assert_clean(outcome(table, "os_months", time_unit="days"))


def test_columns_in_different_units_are_converted():
    table = BASE.assign(death_days=BASE["time"].where(DEAD), fu_months=BASE["time"].where(~DEAD) / 30.4375)
    assert_clean(outcome(table, "death_days,fu_months"))


@pytest.mark.parametrize(("scale", "code"), [(30, 9999), (30, 999), (1, 9999), (1, -99), (365, 99), (1, 99999)])
def test_a_code_for_missing_is_no_time(scale, code):
    known = BASE.index % 9 > 0
    table = BASE.assign(time=(BASE["time"] / scale).where(known, code))
    assert_clean(outcome(table), known, scale)
    assert code < 0 or outcome(table, "linear(time)").used.all()


def test_a_code_among_real_times_stops_and_a_single_one_is_a_time():
    known = BASE.index % 5 > 0
    table = BASE.assign(time=BASE["time"].where(known, 999))
    with pytest.raises(emtscope.InputError, match="far more often") as error:
        outcome(table)
    assert_clean(outcome(table[matching(table, [advice(error, "where")])[0]]), known)
    assert outcome(BASE.assign(time=BASE["time"].mask(BASE.index == 3, 999))).used.all()


def test_codes_count_in_conditions_groups_and_status():
    coded = BASE.index < 9
    table = BASE.assign(age=BASE["age"].mask(coded, 999), status=BASE["status"].mask(coded, 99))
    assert matching(table, ["age>=75"])[0].tolist() == ((BASE["age"] >= 75) & ~coded).tolist()
    for condition in ("age=NA", "age=999", "linear(age)>100"):
        assert matching(table, [condition])[0].tolist() == coded.tolist()
    assert grouping(table, "status", []).cat.categories.tolist() == ["0", "1"]
    assert grouping(table, "factor(status)", []).cat.categories.tolist() == ["0", "1", "99"]
    assert_clean(outcome(table), ~coded)


def test_the_advice_for_a_negative_time_keeps_those_whose_time_is_in_another_column():
    wrong = BASE.index == DEAD.idxmin()
    table = BASE.assign(a=BASE["time"].where(DEAD), b=BASE["time"].where(~DEAD).mask(wrong, -7))
    with pytest.raises(emtscope.InputError, match="negative") as error:
        outcome(table, "a,b")
    assert_clean(outcome(table[matching(table, [advice(error, "where")])[0]], "a,b"), ~wrong)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [("Positive|Negative|[Pending]|[Null]|[Completed]", "Negative|Positive"), ("[0,5)|[5,9]", "[0,5)|[5,9]"),
     ("[low]|[high]", "[low]|[high]"), ("-|1+|3+", "-|1+|3+"), ("-|++|+++", "-|++|+++"), ("pos|-", "-|pos"),
     ("mutated|-", "-|mutated"), ("G12D|G13D|-|-|-", "-|G12D|G13D"), ("positive|negative|-", "negative|positive"),
     ("F|M|F|M|-", "F|M")],
)  # fmt: skip
def test_what_is_a_level_and_what_is_missing(cells, levels):
    assert grouping(pd.DataFrame({"x": cells.split("|")}), "x", []).cat.categories.tolist() == levels.split("|")


@pytest.mark.parametrize(
    ("name", "tumours", "normals"),
    [("type", "Basal|LumA|LumB|Normal", ""), ("sample_type", "Luminal A|HER2|Normal", ""),
     ("condition", "obese|normal", ""), ("karyotype", "complex|normal", ""), ("cause", "cancer|non-cancer", ""),
     ("tissue", "tumor|abnormal growth|Normal-like", "adjacentnormal|AdjacentNormal|normal_adj|NAT"),
     ("tissue", "tumor", "paratumor|nontumour|normalliver|tumoradjacent"),
     ("type", "HCC", "normal"), ("type", "LumA|Basal", "adjacent normal"), ("condition", "carcinoma", "Healthy"),
     ("Tissue", "T", "N"), ("group", "Primary Tumor", "Solid Tissue Normal"), ("Gewebe", "Tumor", "normal"),
     ("samples.tissue_type", "Tumor|Unknown", "Normal"), ("tissue", "colon", "normal")],
)  # fmt: skip
def test_normal_tissue_is_told_from_other_things_called_normal(name, tumours, normals):
    cells = [*tumours.split("|"), *filter(None, normals.split("|"))]
    normal = tissue_kinds(pd.DataFrame({name: cells})) == NORMAL
    assert "|".join(np.array(cells)[normal]) == normals


@pytest.mark.parametrize("name", ["NED", "in_remission", "vital_status", "responder", "well", "no_relapse", "outcome"])
def test_yes_is_no_event_unless_the_name_says_so(name):
    table = BASE.assign(**{name: np.where(DEAD, "no", "yes")})
    with pytest.raises(emtscope.InputError, match="event_values="):
        outcome(table, event=name)
    assert_clean(outcome(table, event=name, event_values=["no"]))


@pytest.mark.parametrize("name", ["dead", "Relapsed?", "os_event", "local recurrence", "Progression"])
def test_yes_is_the_event_under_a_name_that_says_so(name):
    assert_clean(outcome(BASE.assign(**{name: np.where(DEAD, "Yes", "No")}), event=name))


def test_xena_s_kidney_cohort(reference):
    table = emtscope.read_clinical(reference / "formats/xena/KIRC_clinicalMatrix.gz")
    with pytest.raises(emtscope.InputError, match="would bias") as error:
        emtscope.survival(table, time="days_to_last_followup", event="vital_status")
    # Two patients who were last seen on day 0 have no OS.time.
    for time, patients in (("OS.time", 535), (advice(error, "time"), 537)):
        found = emtscope.survival(table, time=time, event="vital_status").outcome
        assert (len(found.event), found.event.sum(), found.time_unit) == (patients, 177, "days")
