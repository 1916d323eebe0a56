"""Clinical tables as programs export them, and the keys by which they join."""

import io
import tracemalloc

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import emtscope
from emtscope.clinical.join import join_tables
from emtscope.tables.sheet_gaps import without_gaps

TABLE = pd.DataFrame({
    "patient": [f"p{i}" for i in range(12)],
    "arm": ["control"] * 6 + ["treated"] * 6,
    "days": [5, 90, 31, 400, 12, 77, 300, 45, 810, 66, 230, 19],
    "status": [1, 0, 1] * 4,
})  # fmt: skip
ROWS = [list(TABLE), *TABLE.to_numpy().tolist()]
OPTIONS = ["--time", "days", "--event", "status", "--group", "arm"]


def lines(*rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def workbook(change=lambda sheet: None, **sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        change(sheet)
    book.save(saved)
    return saved.getvalue()


@pytest.mark.parametrize(
    "labels",
    [
        [["Patient ID", "Treatment arm", "Survival at 5 years", "Status (1 = dead)"]],
        [["", "", "days", "0=alive 1=dead"]],
        [["", "", "(d)", ""]],
        [["bcr_patient_barcode", "group", "days_to", "vital"], ["CDE_ID:20", "CDE_ID:", "CDE_ID:31", "CDE_ID:5"]],
    ],
)
def test_rows_of_labels_are_no_patients(write, labels):
    assert_frame_equal(emtscope.read_clinical(write(lines(ROWS[0], *labels, *ROWS[1:]))), TABLE)


def test_a_header_that_comes_again_is_no_patient_but_an_odd_first_patient_is(write):
    assert_frame_equal(emtscope.read_clinical(write(lines(*ROWS[:7], ROWS[0], *ROWS[7:]))), TABLE)
    for first in (["x", "control", "lost", "pending"], ["x", "other", "unknown", "NA"], ["x", "other", "long", 1]):
        assert len(emtscope.read_clinical(write(lines(ROWS[0], first, *ROWS[1:])))) == 13


def test_a_row_of_totals_is_no_patient(write):
    assert_frame_equal(emtscope.read_clinical(write(lines(*ROWS, ["Total", "", 2085, 8]))), TABLE)


def test_points_that_may_mark_thousands_stop_in_python_too(write):
    table = emtscope.read_clinical(write(lines(*ROWS, ["x", "treated", "1.995", 1])))
    with pytest.raises(emtscope.InputError, match="decimals or thousands"):
        emtscope.survival(table, time="days", event="status")


def test_cells_merged_over_rows_hold_for_each_but_a_merged_title_is_a_title(write):
    def merge(sheet):
        for cells in ("A1:D1", "B3:B8", "B9:B14"):
            sheet.merge_cells(cells)

    assert_frame_equal(emtscope.read_clinical(write(workbook(merge, a=[["Table S1"], *ROWS]), "a.xlsx")), TABLE)


def test_the_sheet_with_the_named_columns_is_read(run, write):
    others = {"legend": [["name", "meaning"], ["days", "x"], ["arm", "y"]], "baseline": [row[:2] for row in ROWS]}
    done = run("survival", write(workbook(**others, outcome=ROWS), "a.xlsx"), *OPTIONS)
    assert done.table("medians")["events"].to_dict() == {"control": 4, "treated": 4}
    assert "a.xlsx was read from its sheet 'outcome'" in done.said
    run("survival", write(workbook(**others, a=ROWS, b=ROWS), "a.xlsx"), *OPTIONS).refused("a, b.", "a.xlsx#a")


def test_a_stray_cell_in_a_far_corner_costs_little_memory(write):
    def stray(sheet):
        sheet["ZZ100000"] = " "
        sheet.merge_cells("B2:B7")

    raw = workbook(stray, a=ROWS)
    assert openpyxl.load_workbook(io.BytesIO(without_gaps("a", raw))).active.dimensions == "A1:X33"
    path = write(raw, "a.xlsx")
    emtscope.read_clinical(write(workbook(a=ROWS), "first.xlsx"))
    tracemalloc.start()
    table, (_, peak) = emtscope.read_clinical(path), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert_frame_equal(table, TABLE)
    assert peak < 2e7


@pytest.mark.parametrize(
    ("cell", "read"),
    [
        ('"Side: left; Months: 3; Relapse: 1"', {"Side": "left", "Months": 3, "Relapse": 1}),
        ('"age:61;sex:F;"', {"age": 61, "sex": "F"}),
        ('"site: colon, left, stage: II"', {"site": "colon, left", "stage": "II"}),
        ('"age=61, sex=F"', {"age": 61, "sex": "F"}),
        ('"relapse (0: no; 1: yes): 1"', {"relapse (0: no; 1: yes)": 1}),
        ('"drug: A; B, ratio 1:2"', {"drug": "A; B, ratio 1:2"}),
        ('"margin: 2""', {"margin": '2"'}),
        ('"margin: 2"""', {"margin": '2"'}),
        ('"margin: "wide" or 2" clear"', {"margin": '"wide" or 2" clear'}),
        ("margin: 2", {"margin": 2}),
    ],
)
def test_geo_characteristics(write, cell, read):
    text = f'!Sample_geo_accession\t"GSM1"\t"GSM2"\n!Sample_characteristics_ch1\t{cell}\t{cell}\n'
    table = emtscope.read_clinical(write(text + "!series_matrix_table_begin\n"))
    assert table.set_index("geo_accession").to_dict("index") == {"GSM1": read, "GSM2": read}


def joined(samples, table, **options):
    index = pd.Index([f"s{i}" for i in range(len(next(iter(samples.values()))))], name="sample")
    return join_tables(pd.DataFrame(samples, index), {"t": pd.DataFrame(table)}, **options)[0]


@pytest.mark.parametrize("shared", ["project_id", "Centre ID", "batchID"])
@pytest.mark.parametrize("key", ["case_submitter_id", "cases.submitter_id", "ModelID", "Pseudonym"])
def test_a_key_identifies_rows(shared, key):
    samples = {shared: ["g1"] * 4, "line": ["k1", "k2", "k3", "k9"]}
    table = {shared: ["g1"] * 4, key: ["k3", "k2", "k1", "k4"], "x": ["c", "b", "a", "d"]}
    assert joined(samples, table)["x"].fillna("none").tolist() == ["a", "b", "c", "none"]
    for options in ({}, {"id": shared}):
        with pytest.raises(emtscope.InputError, match="a value that many patients share"):
            joined(samples | {"line": ["z1", "z2", "z3", "z4"]}, table, **options)


def test_a_table_of_centres_or_of_treatments_still_joins():
    samples = {"centre_id": ["c1", "c1", "c2", "c2"], "patient": ["a", "a", "b", "b"]}
    assert joined(samples, {"centre_id": ["c2", "c1"], "x": [2, 1]})["x"].tolist() == [1, 1, 2, 2]
    assert joined(samples, {"patient": list("ab") * 9, "x": list("12") * 9})["x"].tolist() == list("1122")


def test_dates_and_categories_are_no_keys():
    both = {"seen": ["2010-01-02", "2011-03-04"], "sex": ["F", "M"], "age": ["61", "47"]}
    with pytest.raises(emtscope.InputError, match="No identifier"):
        joined(both, both | {"x": [1, 2]})


def test_pooled_samples_find_their_case(run, write):
    sheet = [["File ID", "File Name", "Project ID", "Case ID", "Sample ID", "Tissue Type"]]
    for i, (case, sample) in enumerate([("C-01", "C-01-1"), ("C-02, C-02", "C-02-1, C-02-2"), ("C-03", "C-03-1")]):
        sheet.append([f"u{i}", f"f{i}.tsv", "P-3", case, sample, "Tumor"])
        genes = f"ENSG00000039068.1\tCDH1\t{90 + i}\t1.5\nENSG00000026025.1\tVIM\t40\t2.5\n"
        write(f"gene_id\tgene_name\tunstranded\ttpm_unstranded\n{genes}", f"gdc/u{i}/f{i}.tsv")
    folder = write("".join("\t".join(row) + "\n" for row in sheet), "gdc/gdc_sample_sheet.tsv").parent
    cases = write("project_id,case_submitter_id,dead\nP-3,C-03,1\nP-3,C-02,0\nP-3,C-01,1\n")
    samples = run("convert", folder, "--clinical", cases).table("samples")
    assert samples["dead"].tolist() == [1, 0, 1] and samples["case id"].tolist() == ["C-01", "C-02", "C-03"]
    parts = write("sample_id,x\nC-01-1,a\nC-02-1,b\nC-02-2,b\nC-03-1,c\n")
    assert run("convert", folder, "--clinical", parts).table("samples")["x"].tolist() == list("abc")
