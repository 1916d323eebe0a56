"""Names and clinical tables of several cohorts."""

import pickle
from pathlib import Path

import pytest
from atlas_cohorts import cohort

import emtscope
from emtscope import InputError, Note
from emtscope.cohort.several import Cohorts, CohortSource, as_cohorts, cohort_names

(A, A_INFO), (B, B_INFO) = cohort(20, 1, 0), cohort(15, 2, 0)
NAMED_LIKE_A = B.set_axis(A.columns[:15], axis=1)


def first_factors(*arguments, **keywords):
    """Give each cohort's clinical column 'first', which no two samples share."""
    loaded = {source.name: source.load().samples for source in as_cohorts(*arguments, **keywords)}
    return {name: table["first"].astype(float).tolist() if "first" in table else None for name, table in loaded.items()}


def test_cohorts_are_named_after_files_folders_or_places():
    assert cohort_names([Path("x/a.tsv.gz"), Path("x/b.v2.csv")]) == ["a", "b.v2"]
    assert cohort_names([Path("x/counts.tsv"), Path("y/counts.tsv")]) == ["x", "y"]
    assert [source.name for source in as_cohorts(["absent.tsv", B], None, {})] == ["absent", "cohort 2"]


@pytest.mark.parametrize("as_files", [False, True])
@pytest.mark.parametrize("form", ["in order", "out of order", "by name", "in one table", "split by column"])
def test_tables_find_their_cohorts_however_they_are_given(write, form, as_files):
    both = A_INFO.merge(B_INFO, how="outer")
    tables = {
        "in order": [A_INFO, B_INFO],
        "out of order": [B_INFO, A_INFO],
        "by name": [B_INFO, A_INFO],
        "in one table": [both],
        "split by column": [both[["sample", "er"]], A_INFO.drop(columns="er"), B_INFO.drop(columns="er")],
    }[form]
    data = [write(A, "a.tsv"), write(B, "b.tsv")] if as_files else {"a": A, "b": B}
    tables = [write(table, f"{n}.tsv") for n, table in enumerate(tables)] if as_files else tables
    found = first_factors(data, dict(zip("ba", tables, strict=True)) if form == "by name" else tables, {})
    assert found == {"a": pytest.approx(A_INFO["first"].tolist()), "b": pytest.approx(B_INFO["first"].tolist())}


def test_a_cohort_may_have_no_table():
    assert first_factors({"a": A, "b": B}, A_INFO.rename(columns={"sample": "code"}), {"id": "code"})["b"] is None
    found = first_factors([A, NAMED_LIKE_A], [None, [A_INFO]], {"id": "sample"}, all_need_clinical=True)
    assert (found["cohort 1"], len(found["cohort 2"])) == (None, 15)


def test_one_table_serves_cohorts_that_name_samples_alike_only_if_all_need_it():
    with pytest.raises(InputError, match="could mean either"):
        as_cohorts([A, NAMED_LIKE_A], A_INFO, {})
    found = first_factors([A, NAMED_LIKE_A], A_INFO, {}, all_need_clinical=True)
    assert found["cohort 2"] == found["cohort 1"][:15]


@pytest.mark.parametrize(
    ("data", "clinical", "words"),
    [
        ([], None, "at least one"),
        ({"a": A}, {"b": A_INFO}, "names b, but the cohorts are a"),
        ([A, B], [A_INFO, cohort(5, 3, 0)[1]], "No identifier in table 2"),
        (["absent.tsv", B], [A_INFO, B_INFO], "^absent: "),
        (Cohorts([CohortSource("a", A)]), A_INFO, "their own clinical tables"),
    ],
)
def test_what_cannot_be_shared_out_is_refused(data, clinical, words):
    with pytest.raises(InputError, match=words):
        as_cohorts(data, clinical, {})


def test_a_cohort_s_own_options_overrule_the_call_s(write):
    own = CohortSource("a", write(A), A_INFO, {"where": ["arm=a"]})
    cohorts = pickle.loads(pickle.dumps(Cohorts([own, CohortSource("b", B, B_INFO)])))
    fit = emtscope.fit_atlas(cohorts, where="first>-9", labels="arm")
    assert fit.samples.groupby("cohort", observed=True)["arm"].nunique().to_dict() == {"a": 1, "b": 2}
    assert any(note.startswith("b: 'first>-9'") for note in fit.notes)


def test_notes_and_errors_come_under_the_cohort_s_name():
    source, notes = CohortSource("a", A), []
    with source.under_its_name(notes) as own:
        own.append(Note("code", "Told.", "caution"))
    assert [(note, note.code, note.level) for note in notes] == [("a: Told.", "code", "caution")]
    with pytest.raises(emtscope.NotComputableError, match=r"^a: Too few"), source.under_its_name(notes):
        raise emtscope.NotComputableError("Too few.")
