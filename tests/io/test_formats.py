"""Each format, from small files written here."""

import contextlib
import datetime
import gzip
import io
import tracemalloc
from unittest.mock import Mock

import numpy as np
import openpyxl
import pandas as pd
import pytest
from damage import damaged
from hypothesis import given, settings
from hypothesis import strategies as st

import emtscope
from emtscope.circuits.topo import read_topo
from emtscope.core import limits
from emtscope.io.lengths import read_gtf
from emtscope.tables.source import read_text

GDC = (
    "# gene-model: GENCODE v36\ngene_id\tgene_name\tgene_type\tunstranded\ttpm_unstranded\tfpkm_unstranded\n"
    "N_unmapped\t\t\t99\t\t\nENSG00000039068.19\tCDH1\tprotein_coding\t30\t1.5\t0.5\n"
    "ENSG00000026025.16\tVIM\tprotein_coding\t70\t2.5\t0.75\nENSG00000002586.20_PAR_Y\tCD99\tprotein_coding\t0\t0\t0\n"
)
SALMON = "Name\tLength\tEffectiveLength\tTPM\tNumReads\n" + "".join(
    f"ENST0000000000{i}.1|{gene}|x\t900\t800\t{tpm}\t5.5\n"
    for i, (gene, tpm) in enumerate(
        [("ENSG00000039068.19", 10), ("ENSG00000026025.16", 70), ("ENSG00000039068.19", 20)]
    )
)
FILES = {
    "GDC STAR counts": GDC,
    "HTSeq counts": "ENSG00000039068.19\t30\nENSG00000026025.16\t70\n__no_feature\t5\n",
    "featureCounts": "# Program:featureCounts v2\nGeneid\tChr\tStart\tEnd\tStrand\tLength\tbam/a.sorted.bam\n"
    "CDH1\t16;16\t1;9\t5;20\t+;+\t1000\t30\nVIM\t10\t1\t5\t-\t7000\t70\n",
    "STAR counts": "N_unmapped\t9\t9\t9\nENSG00000039068.19\t30\t1\t29\nENSG00000026025.16\t70\t2\t68\n",
    "salmon": SALMON,
    "RSEM": "gene_id\ttranscript_id(s)\tlength\teffective_length\texpected_count\tTPM\tFPKM\n"
    "CDH1\tNM_1,NM_2\t9\t8\t1.5\t30\t2\nVIM\tNM_3\t9\t8\t1.5\t70\t2\n",
    "GCT": "#1.3\n2\t1\t1\t1\nid\tsymbol\ta\ndose\tna\t5\n999\tCDH1\t30\n7431\tVIM\t70\n",
    "cBioPortal": "Hugo_Symbol\tEntrez_Gene_Id\ta\n\t999\t30\nVIM\t7431\t70\n",
    "Xena": "sample\ta\nCDH1\t30\nVIM\t70\n",
    "NCBI counts": "GeneID\tGSM1\n999\t30\n7431\t70\n",
}
GTF = "##format: gtf\n" + "".join(
    f'chr1\tx\t{kind}\t{start}\t{end}\t.\t+\t.\tgene_id "{gene}"; gene_name "{name}";\n'
    for kind, start, end, gene, name in [
        ("gene", 1, 90000, "ENSG00000039068.19", "CDH1"),
        ("exon", 1, 600, "ENSG00000039068.19", "CDH1"),
        ("exon", 401, 1000, "ENSG00000039068.19", "CDH1"),
        ("exon", 5001, 12000, "ENSG00000026025.16", "VIM"),
    ]
)


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return saved.getvalue()


EXPRESSION = [["Table S2"], [], ["Gene", 101, "b"], ["CDH1", 30, 1.5], [datetime.date(2006, 9, 6), 70, None]]
CLINICAL = [["id", "age"], ["b", 61], [101, 47]]


@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
@pytest.mark.parametrize("name", FILES)
def test_formats_are_recognised_by_content(write, name, saved):
    data = emtscope.read_expression(write(saved(FILES[name]), "no_extension"))
    assert data.uns["emtscope"]["format"] == name
    assert dict(zip(data.var["gene"], data.X[0], strict=True)) == {"CDH1": 30, "VIM": 70}


@pytest.mark.parametrize("separator", [",", ";", " ", ", "])
def test_stars_strands_are_no_samples_whatever_the_separator(write, separator):
    assert emtscope.read_expression(write(FILES["STAR counts"].replace("\t", separator))).X.tolist() == [[30, 70]]


def test_stars_first_total_is_no_header(write):
    with pytest.raises(emtscope.InputError, match="starts with values for N_unmapped"):
        emtscope.read_expression(write("Run 1\n\n" + FILES["STAR counts"]))


def test_a_gdc_download_is_named_by_its_sheet(write):
    write(GDC, "gdc/uuid1/one.rna_seq.augmented_star_gene_counts.tsv")
    write(GDC.replace("2.5", "9.5"), "gdc/uuid2/two.rna_seq.augmented_star_gene_counts.tsv")
    write("id\tfilename\n1\t2\n", "gdc/MANIFEST.txt")
    sheet = write(
        "File ID\tFile Name\tCase ID\tSample ID\n"
        "2\ttwo.rna_seq.augmented_star_gene_counts.tsv\tP2\tS2\n1\tone.rna_seq.augmented_star_gene_counts.tsv\tP1\tS1\n",
        "gdc_sample_sheet.2026-01-01.tsv",
    )
    data = emtscope.read_expression(sheet.parent / "gdc", units="tpm")
    assert (data.obs["case id"].to_dict(), data.X[:, 1].tolist()) == ({"S1": "P1", "S2": "P2"}, [2.5, 9.5])
    write("", "gdc/uuid3/three.rna_seq.augmented_star_gene_counts.tsv")
    with pytest.raises(emtscope.InputError, match=r"three.*empty"):
        emtscope.read_expression(sheet.parent / "gdc")


def test_salmon_samples_are_named_by_their_folders(write):
    write(SALMON, "salmon/b/quant.sf")
    folder = write(SALMON, "salmon/a/quant.sf").parents[1]
    assert emtscope.read_expression(folder).obs_names.tolist() == ["a", "b"]


def test_a_gene_that_one_file_lacks_is_missing_not_zero(write):
    first, second = (
        write("ENSG00000039068.1\t1\nENSG00000026025.1\t2\n", "a.txt"),
        write("ENSG00000026025.7\t5\n", "b.txt"),
    )
    data = emtscope.read_expression([first, second])
    np.testing.assert_array_equal(data.X, [[1, 2], [np.nan, 5]])
    assert data.obs_names.tolist() == ["a", "b"]


def test_tables_of_different_kinds_are_not_merged(run, write, counts):
    run("score", write(counts, "a.tsv"), write(np.log2(counts + 1), "b.tsv")).refused("different kinds of values")
    halves = write(counts.iloc[:, :6], "a.tsv"), write(counts.iloc[::-1, 6:], "b.tsv")
    np.testing.assert_allclose(run("score", *halves).table("scores")["gs76"], emtscope.score(counts).table["gs76"])


def test_columns_in_several_units_need_a_choice(run, write):
    path = write("gene\ta_count\ta_FPKM\tb_count\tb_FPKM\nCDH1\t1\t0.5\t2\t0.25\nVIM\t3\t1.5\t4\t2.5\n")
    run("convert", path).refused("several units")
    assert run("convert", path, "--units", "fpkm").table("expression").loc["VIM"].to_dict() == {"a": 1.5, "b": 2.5}


def test_bam_paths_match_the_names_in_a_clinical_table(write):
    data = emtscope.read_expression(write(FILES["featureCounts"]), clinical=write("id\tage\nb\t1\na\t50\n", "c.tsv"))
    assert data.obs["age"].to_dict() == {"bam/a.sorted.bam": 50}


def test_a_gct_is_held_to_its_sizes(run, write):
    assert run("convert", write(FILES["GCT"])).table("samples")["dose"].tolist() == [5]
    run("convert", write(FILES["GCT"].rpartition("7431")[0])).refused("states 2 rows", "truncated")


def test_one_workbook_can_hold_expression_and_clinical_data(write):
    path = write(workbook(about=[["Read me"]], patients=CLINICAL, values=EXPRESSION), "book.xlsx")
    data = emtscope.read_expression(path, clinical=path)
    assert (data.var["gene"].tolist(), data.obs["age"].to_dict()) == (["CDH1", "SEPTIN6"], {"101": 47, "b": 61})
    np.testing.assert_array_equal(data.X, [[30, 70], [1.5, np.nan]])


def test_a_sheet_is_named_where_two_could_be_meant(run, write):
    path = write(workbook(counts=EXPRESSION, tpm=[["gene", "a"], ["VIM", 2.5]]), "book.xlsx")
    run("convert", path).refused("counts, tpm", "book.xlsx#counts")
    assert run("convert", f"{path}#TPM").table("expression")["a"].to_dict() == {"VIM": 2.5}


def test_a_stray_cell_in_a_far_corner_is_refused(run, write):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "x"
    book.save(saved)
    run("convert", write(saved.getvalue())).refused("past the limit")


@pytest.mark.parametrize(
    "lengths", [GTF, "gene\tlength\nvim\t7000\nUVO\t1000\n", "CDH1\t1000\nVIM\t7000\n", "id,bp\n7431,7000\n999,1000\n"]
)
def test_lengths_from_a_gtf_or_a_table(run, write, lengths):
    path = write(FILES["HTSeq counts"].replace("__", "ENSG00000181885.1\t100\n__"))
    options = ["--gene-lengths", write(lengths, "lengths"), "--to"]
    tpm, fpkm = (run("convert", path, *options, units).table("expression")["data"] for units in ("tpm", "fpkm"))
    assert tpm.tolist() == pytest.approx([750_000, 250_000, np.nan], nan_ok=True)
    assert fpkm["VIM"] == pytest.approx(70 * 1e9 / (7000 * 200))


def test_counts_with_given_lengths_are_scored_as_tpm(counts, write):
    lengths = pd.Series(np.random.default_rng(0).integers(500, 9000, len(counts)), counts.index, name="length")
    rates = counts.div(lengths, axis=0)
    ours, expected = (
        emtscope.score(counts, gene_lengths=write(lengths.to_frame())),
        emtscope.score(rates / rates.sum() * 1e6, units="tpm"),
    )
    np.testing.assert_allclose(ours.table[["mu", "gs76"]], expected.table[["mu", "gs76"]], atol=1e-3)


@given(st.lists(st.tuples(st.integers(1, 40), st.integers(0, 15)), min_size=1, max_size=6))
def test_a_gene_s_length_is_the_bases_that_its_exons_cover(tmp_path, exons):
    (path := tmp_path / "g.gtf").write_text(
        "".join(f'1\tx\texon\t{a}\t{a + n}\t.\t+\t.\tgene_id "g";\n' for a, n in exons)
    )
    assert read_gtf(path)["length"].tolist() == [len({base for a, n in exons for base in range(a, a + n + 1)})]


def test_gene_sets(write):
    sets = emtscope.read_gene_sets(write("EMT\tna\tvim \tRBM35A\t\t\r\n\r\nOTHER\t\tVIM\tnot_a_gene\tVIM\r\n"))
    assert sets == {"EMT": ["VIM", "ESRP1"], "OTHER": ["VIM", "not_a_gene"]}


@settings(max_examples=400)
@given(damaged([*FILES.values(), GTF, workbook(values=EXPRESSION), "SET\tna\tVIM\tCDH1\tEPCAM\n"]))
def test_damaged_files_give_a_result_or_a_message(tmp_path, content):
    (path := tmp_path / "damaged").write_bytes(content)
    table = pd.DataFrame({"a": [1.0, 2.0, 3.0]}, ["CDH1", "VIM", "CLDN7"])
    for read in (
        emtscope.read_expression,
        emtscope.read_clinical,
        emtscope.read_gene_sets,
        lambda path: emtscope.score(table, calibration="none", gene_lengths=path).table,
        lambda path: emtscope.score(table, calibration="none", platform=path).table,
    ):
        with contextlib.suppress(emtscope.EmtscopeError):
            assert read(path) is not None


def test_counts_cannot_be_relabelled_or_divided_by_kilobases(run, write):
    path = write(FILES["featureCounts"])
    run("convert", path, "--units", "tpm").refused("can only hold counts", "--to")
    run("convert", path, "--to", "fpkm", "--gene-lengths", write("gene\tlength\nCDH1\t1.5\nVIM\t7.0\n", "kb")).refused(
        "in bases"
    )


def test_files_that_head_their_column_alike_are_named_by_file(write):
    paths = [write("gene\tcount\nCDH1\t1\nVIM\t2\n", name) for name in ("A.tsv", "B.tsv")]
    assert emtscope.read_expression(paths).obs_names.tolist() == ["A", "B"]


@pytest.mark.parametrize("name", ["GDC STAR counts", "featureCounts", "salmon", "RSEM"])
def test_a_program_s_table_with_a_title_and_reversed_columns(write, name):
    lines = [line.split("\t")[::-1] for line in FILES[name].splitlines() if not line.startswith("#")]
    data = emtscope.read_expression(write("Sample 1\n\n" + "\n".join(map("\t".join, lines))))
    assert dict(zip(data.var["gene"], data.X[0], strict=True)) == {"CDH1": 30, "VIM": 70}


def test_a_repeated_name_of_a_gene_set_is_numbered(write):
    sets = emtscope.read_gene_sets(write("EMT\tna\tVIM\nEMT\tna\tFN1\nEMT\tna\tVIM\n"))
    assert sets == {"EMT": ["VIM"], "EMT#2": ["FN1"]}


@pytest.mark.parametrize("first", ["TGFb ZEB1 activate", "TGFb ZEB1", "TGFb->ZEB1 1", "TGFb SNAI1 activating"])
def test_a_faulty_first_link_is_not_taken_for_a_title(write, first):
    links = "\nZEB1 miR200 2\nmiR200 ZEB1 2\n"
    with pytest.raises(emtscope.InputError, match="line 1"):
        read_topo(read_text(write(first + links)))
    assert len(read_topo(read_text(write("A switch of ZEB1 and miR200" + links)))) == 2


def test_an_archive_of_padding_is_refused_before_it_is_unpacked(write, monkeypatch):
    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 2**20)
    path = write(gzip.compress(bytes(2**24)) * 100)
    tracemalloc.start()
    with pytest.raises(emtscope.InputError, match="unpacks to over"):
        read_text(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**27


def test_a_file_too_large_for_the_memory_stops(run, write, monkeypatch):
    monkeypatch.setattr(gzip.GzipFile, "read", Mock(side_effect=MemoryError))
    run("convert", write(gzip.compress(b"gene"))).refused("does not fit in the memory")
