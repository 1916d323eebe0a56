"""Delimited tables as people save them give the clean file's values, or a message that names the cause."""

import contextlib
import gzip

import numpy as np
import pandas as pd
import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st

import emtscope
from emtscope.core import limits
from emtscope.tables import grid
from emtscope.tables.tsv import write_tsv

CLEAN = "gene\tZoë 1\t007\tC3\nCDH1\t1250.5\t3\t0.25\nVIM\t12\tNA\t7.75\nCLDN7\t0\t2000\t31.125\nEPCAM\t5\t6\t7\n"
VALUES = [[1250.5, 12, 0, 5], [3, np.nan, 2000, 6], [0.25, 7.75, 31.125, 7]]


def gzipped(content):
    # With the time in it, the bytes and so the name of a test would differ between processes.
    return gzip.compress(content, mtime=0)


def rows(change):
    return "".join(change(line.split("\t")) + "\n" for line in CLEAN.splitlines())


SAVED = {
    "clean": CLEAN,
    "gzip": gzipped(CLEAN.encode()),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "commas": CLEAN.replace("\t", ","),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "thousands": CLEAN.replace("1250.5", "1,250.5").replace("2000", "2,000"),
    "german thousands": CLEAN.replace(".", ",").replace("1250", "1.250").replace("2000", "2.000"),
    "quoted": rows(lambda cells: ",".join(f'"{cell}"' for cell in cells)),
    "R write.table": rows(lambda cells: " ".join(f'"{cell}"' for cell in cells if cell != "gene")),
    "R write.csv": CLEAN.replace("gene", '""').replace("\t", ","),
    "row numbers": "".join(f"{i or ''}\t{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "stray spaces": rows(lambda cells: "\t".join(f" {cell} " for cell in cells)),
    "trailing separators": rows(lambda cells: "\t".join(cells) + "\t\t"),
    "reversed columns": rows(lambda cells: "\t".join([*cells[1:], cells[0]])),
    "annotation columns": rows(
        lambda c: "\t".join([*c, *(["Length", "about"] if c[0] == "gene" else ["900", "a gene"])])
    ),
    "title": "Table S1. Expression, all samples\n\n" + CLEAN,
    "padded title": "Table S1\t\t\t\nExported\t2024\t\t\n\t\t\t\n" + CLEAN,
    "second header row": CLEAN.replace("CDH1", "gene_id\tcount\tcount\tcount\nCDH1"),
    "cut from a series matrix": CLEAN + "!series_matrix_table_end\n",
    "summary columns": rows(
        lambda c: "\t".join([*c, *(["SD", "C3.Detection Pval"] if c[0] == "gene" else ["1", "0"])])
    ),
    "comments": "# made by a script\n#" + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("VIM", "\n\t\t\t\n   \nVIM") + "\n\n",
    "totals": CLEAN + "Total\t1\t2\t3\n__no_feature\t9\t9\t9\n",
    "letter case": CLEAN.replace("gene", "GENE")
    .replace("CDH1", "cdh1")
    .replace("VIM", "vim")
    .replace("CLDN7", "cldn7"),
    "transposed": "".join(
        "\t".join(row) + "\n" for row in zip(*(line.split("\t") for line in CLEAN.splitlines()), strict=True)
    ),
    **{f"missing as {word!r}": CLEAN.replace("NA", word) for word in ("", "NaN", "#N/A", "n/a", "null", "-")},
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(write, form):
    data = emtscope.read_expression(write(SAVED[form]))
    assert data.obs_names.tolist() == ["Zoë 1", "007", "C3"]
    assert data.var["gene"].tolist() == ["CDH1", "VIM", "CLDN7", "EPCAM"]
    np.testing.assert_array_equal(data.X, VALUES)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("gene\ta\tb\n", "no rows of data"),
        (CLEAN[:-5], "line 5: 2 cells where the header has 4"),
        (CLEAN.replace("7.75", "about 8"), "'about 8' in row 'VIM', column 'C3'"),
        (CLEAN.replace("7.75", "Inf"), "infinite value for VIM"),
        ("gene\ta\nCDH1\t1,250\nVIM\t2,500\n", "decimals or thousands"),
        ("gene\ta\nCDH1\t1.250\nVIM\t500\n", "decimals or thousands"),
        ("a\tb\n12.5\t3\n0.25\t7\n", "where gene names are expected"),
        ("CDH1\t1\t2\nVIM\t3\t4\n", "Add a header row"),
        (gzipped(CLEAN.encode())[:-12], "truncated"),
        ("<!DOCTYPE html><html><body>Sign in</body></html>", "HTML page"),
        ("version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (b"%PDF-1.7\n", "PDF"),
        (bytes(range(256)) * 4, "not text"),
        ("Dear reader,\nthis is a letter.\nIt has no table.\n", "no expression table"),
    ],
)
def test_bad_files_name_their_cause(run, write, content, cause):
    run("convert", write(content)).refused("data.tsv", cause)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["Gaë Vönö-Voçtöfô", "São João", "5 µm"])
def test_accents_survive(write, name, encoding):
    assert emtscope.read_expression(write(CLEAN.replace("Zoë 1", name).encode(encoding))).obs_names[0] == name


def test_a_whole_transcriptome_in_columns(write, counts):
    np.testing.assert_array_equal(emtscope.read_expression(write(counts.T)).X, counts.T)


def test_a_table_read_in_parts(write, counts, monkeypatch):
    monkeypatch.setattr(grid, "_PART_BYTES", 50_000)
    gapped = counts.astype(object)
    gapped.iloc[9000, 3] = "#VALUE!"
    np.testing.assert_array_equal(emtscope.read_expression(write(gapped)).X, counts.T.mask(gapped.T == "#VALUE!"))


def test_logged_and_linear_samples_are_not_mixed(run, write, counts):
    mixed = counts.astype(float)
    mixed.iloc[:, 3] = np.log2(mixed.iloc[:, 3] + 1)
    run("score", write(mixed)).refused("look logged", counts.columns[3])


def test_limits(run, write, monkeypatch):
    run("convert", write("\t" * 250_000 + "x\n" + "1\t" * 250_000 + "1\n")).refused("limit of 200,000")
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1000)
    run("convert", write(gzipped(b"0\t" * 5_000_000))).refused("unpacks to over")


SERIES = """!Series_title\t"A study\r\nin two lines"
!Sample_title\t"first"\t"second"
!Sample_geo_accession\t"GSM1"\t"GSM2"
!Sample_characteristics_ch1\t"age: 50"\t"Tissue: colon"
!Sample_characteristics_ch1\t"tissue: liver"\t""
!Sample_characteristics_ch1\t"tissue: left: lobe"\t""
!Sample_platform_id\t"GPL96"\t"GPL96"
!series_matrix_table_begin
"ID_REF"\t"GSM1"\t"GSM2"
"201131_s_at"\t7.5\tnull
"1007_s_at"\t8.25\t9
"117_at"\t3\t4
!series_matrix_table_end
"""
ANNOTATION = """^Annotation
!platform_table_begin
ID\tGene title\tGene symbol
1007_S_AT\t"5 prime\tDDR1
117_at\tx\tHSPA6///HSPA7
121_at
!platform_table_end
"""


def test_series_matrix_with_its_platform(run, write):
    done = run("convert", write(SERIES), "--platform", write(ANNOTATION, "GPL96.annot"))
    expression, samples = done.table("expression"), done.table("samples")
    assert expression["GSM1"].to_dict() == {"CDH1": 7.5, "DDR1": 8.25, "117_at": 3}
    assert np.isnan(expression.loc["CDH1", "GSM2"])
    assert samples["Tissue"].tolist() == ["liver", "colon"]
    assert samples.loc["GSM1", ["age", "Tissue#2"]].tolist() == [50, "left: lobe"]
    run("convert", write(SERIES[:-30])).refused("truncated")
    run("convert", write(SERIES), "--platform", write("probe\tsymbol\nILMN_1\tVIM\n", "other.tsv")).refused(
        "does not describe"
    )


@settings(max_examples=300)
@given(damaged([*SAVED.values(), SERIES]))
def test_damaged_files_give_a_table_or_a_message(tmp_path, content):
    (path := tmp_path / "damaged").write_bytes(content)
    with contextlib.suppress(emtscope.InputError):
        assert emtscope.read_expression(path).X.size > 0
    with contextlib.suppress(emtscope.InputError):
        assert isinstance(emtscope.read_clinical(path), pd.DataFrame)


@given(
    st.lists(st.floats(allow_infinity=False), min_size=1, max_size=6),
    st.text("=+-@'\"\t\n a1é<>,;", min_size=1, max_size=6),
)
def test_written_tables_keep_every_digit_and_never_start_a_formula(tmp_path, values, text):
    write_tsv(pd.DataFrame({"x": values, "text": text}), tmp_path / "t.tsv")
    back = pd.read_csv(tmp_path / "t.tsv", sep="\t", dtype=str)
    np.testing.assert_array_equal([float(cell) for cell in back["x"]], values)
    cell = back["text"][0]
    assert cell in (text, f"'{text}")
    assert cell[0] not in "=+-@" or len(cell) == 1 or cell[1:].isdigit()
