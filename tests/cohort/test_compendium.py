"""The table of cohorts, and the patients that cohorts share."""

import numpy as np
import pandas as pd
import pytest

import emtscope
from emtscope import InputError
from emtscope.cohort.compendium.shared_patients import fingerprint, refuse_shared, shared_patients
from emtscope.cohort.load import load_cohort
from emtscope.cohort.several import as_cohorts

VALUES = "gene\ts1\ts2\ts3\nVIM\t1.5\t2\t3\nCDH1\t4\t5.5\t6\n"
CLINICAL = "sample\tajcc\tage\ns1\tII\t50\ns2\tII\t70\ns3\tIII\t70\n"


@pytest.fixture
def table(write):
    write(VALUES, "study/data/a.tsv"), write(CLINICAL, "study/data/a_info.tsv")
    return lambda text: write(text, "study/cohorts.csv")


@pytest.mark.parametrize(
    "text",
    [
        "cohort,expression,clinical,time,event,time_unit,units\nA,data/a.tsv,data/a_info.tsv,t,e,days,fpkm\n",
        "Cohorts\n\nStudy;Expression file;Clinical File;Time column;Status;Time Units;UNIT;Notes\n"
        "A ;data\\a.tsv;./data/a_info.tsv;t;e;days;RPKM;NA\n;;;;;;;\n",
    ],
)
def test_spellings_of_a_table_give_the_same_cohort(table, tmp_path, text):
    (source,) = emtscope.read_cohorts(table(text))
    folder = tmp_path / "study" / "data"
    assert (source.name, source.data, source.clinical) == ("A", folder / "a.tsv", folder / "a_info.tsv")
    assert source.options == {"time": "t", "event": "e", "time_unit": "days", "units": "fpkm"}


def test_a_cohort_has_its_own_names_for_columns_and_its_conditions_join_the_call_s(table):
    cohorts = emtscope.read_cohorts(table("expression,clinical,stage,where\ndata/a.tsv,data/a_info.tsv,AJCC,age>60\n"))
    (source,) = as_cohorts(cohorts, None, {"where": ["stage=II"]})
    assert (source.name, source.load().samples.index.tolist()) == ("a", ["s2"])


def test_cells_hold_lists_accessions_and_switches():
    row = {"expression": "GSE1", "platform": "GPL570", "where": "age>60 & site=head and neck; sex=f", "keep ids": "Yes"}
    (source,) = emtscope.read_cohorts(pd.DataFrame([row | {"event_value": 2.0}], pd.Index(["x"], name="cohort")))
    assert (source.name, source.data, source.options["platform"]) == ("x", "GSE1", "GPL570")
    assert source.options["where"] == ["age>60", "site=head and neck", "sex=f"]
    assert (source.options["keep_ids"], source.options["event_values"]) == (True, ["2"])


def test_a_column_that_stands_for_none_is_called_out(table):
    (source,) = emtscope.read_cohorts(table("expression,clinical,age,remark\ndata/a.tsv,data/a_info.tsv,years,old\n"))
    assert [note.code for note in source.load().facts.notes].count("no-such-column") == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (VALUES, "no column 'expression'"),
        ("cohort,expression\nA,data/b.tsv\n", "cohort A: 'expression' names 'data/b.tsv'.*relative to the table"),
        ("cohort,expression\nA,data/a.tsv\nB,\n", "cohort B: its expression data are not named"),
        ("cohort,expression\nA,data/a.tsv\na,data/a.tsv\n", "'a' is taken"),
        ("cohort,expression\nPooled,data/a.tsv\n", "'Pooled' is taken"),
        ("cohort,expression,units\nA,data/a.tsv,months\n", "not 'months'.*'time_unit'"),
        ("cohort,expression,platform\nA,data/a.tsv,RNA-seq\n", "leave it empty"),
        ("cohort,expression,wehre\nA,data/a.tsv,age>1\n", "Name it 'where'"),
        ("cohort,expression,where,where\nA,data/a.tsv,age>1,age<9\n", "twice"),
    ],
)
def test_a_wrong_table_is_refused(table, text, words):
    with pytest.raises(InputError, match=words):
        emtscope.read_cohorts(table(text))


def tumours(seed, names, genes=200):
    """Two subtypes, whose tumours correlate across cohorts without being the same."""
    rng, design = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(2, genes, 1))
    values = (
        12 + 3 * design[0] + 2 * design[1] * rng.integers(0, 2, len(names)) + rng.normal(0, 0.6, (genes, len(names)))
    )
    return pd.DataFrame(values, [f"G{i}" for i in range(genes)], names)


def shared(**cohorts):
    loaded = {name: load_cohort(*data, {}, any_batches=True) for name, data in cohorts.items()}
    return shared_patients({name: fingerprint(cohort) for name, cohort in loaded.items()})


@pytest.mark.parametrize("seed", range(4))
def test_a_tumour_is_found_under_another_name_and_processing_and_no_other_is(seed):
    names, rng = [f"s{i}" for i in range(40)], np.random.default_rng(seed)
    first, second = tumours(2 * seed + 1, names), tumours(2 * seed + 2, names)
    assert shared(a=(first, None), b=(second, None)).empty
    second["s5"] = first["s9"] + rng.normal(0, 0.15, 200)
    second = second.sub(second.median(axis=1), axis=0).iloc[50:]
    found = shared(a=(first, None), b=(second, None))
    assert found.iloc[:, :4].to_numpy().tolist() == [["b", "s5", "a", "s9"]]
    with pytest.raises(InputError, match=r"a and b share 1 patient.*'sample!=s5'"):
        refuse_shared(found)


def test_patients_are_found_by_accession_wherever_it_stands():
    first = tumours(1, ["GSM1001_x.CEL", "TCGA-AA-0001-01A", *"abcd"])
    second = tumours(2, ["TCGA.AA.0001.06", *"abcde"])
    clinical = pd.DataFrame({"sample": second.columns, "geo": [f"GSM{1005 - i}" for i in range(6)]})
    found = shared(a=(first, None), b=(second, clinical))
    assert dict(found[["sample", "first_sample"]].to_numpy()) == {
        "d": "GSM1001_x.CEL",
        "TCGA.AA.0001.06": "TCGA-AA-0001-01A",
    }
