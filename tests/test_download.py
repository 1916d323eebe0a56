"""Accessions and other downloads, against a server on this machine that plays GEO."""

import gzip
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import emtscope
from emtscope.io import download

FOLDER = "/geo/series/GSE17nnn/GSE17708/matrix/"
MATRIX = FOLDER + "GSE17708_series_matrix.txt.gz"
CURATED = "/geo/platforms/GPLnnn/GPL96/annot/GPL96.annot.gz"
SUBMITTED = "/geo/query/acc.cgi?targ=self&acc=GPL96&form=text&view=full"
COUNTS = "/geo/download/?type=rnaseq_counts&acc=GSE17708&format=file&file=GSE17708_raw_counts_GRCh38.p13_NCBI.tsv.gz"
CAPTCHA = b"<!DOCTYPE html><html><title>Checking your browser</title></html>"
ANNOTATION = (
    b"^PLATFORM = GPL96\n!platform_table_begin\nID\tGene Symbol\n1_at\tEPCAM\n2_at\tZEB1\n!platform_table_end\n"
)
CUT_OFF = object()


def series(rows="1_at\t7.5\t8.5\n2_at\t3.5\t4.5\n"):
    return gzip.compress(
        "!Series_geo_accession\tGSE17708\n!Sample_geo_accession\tGSM1\tGSM2\n!Sample_platform_id\tGPL96\tGPL96\n"
        "!Sample_characteristics_ch1\ttime: 0 h\ttime: 72 h\n"
        f"!series_matrix_table_begin\nID_REF\tGSM1\tGSM2\n{rows}!series_matrix_table_end\n".encode()
    )


def listing(*names):
    return ("<html>" + "".join(f'<a href="{name}_series_matrix.txt.gz">x</a>' for name in names)).encode()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(download.time, "sleep", taken.append)
    return taken


@pytest.fixture
def geo(monkeypatch):
    """Give the server's answers by path: bytes or a status, or a list of them to give in turn."""
    answers = {FOLDER: listing("GSE17708"), MATRIX: series(), CURATED: gzip.compress(ANNOTATION)}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path, 404)
            answer = answer.pop(0) if isinstance(answer, list) else answer
            body = answer if isinstance(answer, bytes) else b""
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(body) + 100 * (answer is CUT_OFF)))
            if answer == 429:
                self.send_header("Retry-After", "7")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("EMTSCOPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        yield answers
        server.shutdown()


def cached():
    return sorted(path.name for path in download.cache_folder().iterdir())


def test_a_series_comes_with_its_platform_and_then_from_the_cache(geo, run):
    done = run("convert", "gse17708")
    assert done.table("expression")["GSM2"].to_dict() == {"EPCAM": 8.5, "ZEB1": 4.5}
    assert done.table("samples")["time"].tolist() == ["0 h", "72 h"]
    assert "Downloading GPL96.annot.gz" in done.said
    assert cached() == ["GPL96.annot.gz", "GSE17708_series_matrix.txt.gz"]
    geo.clear()
    assert run("convert", "GSE17708").table("expression").shape == (2, 2)
    assert emtscope.read_clinical("GSE17708")["geo_accession"].tolist() == ["GSM1", "GSM2"]


def test_a_study_of_an_rna_seq_series_uses_ncbi_s_counts(geo, run, counts):
    from emtscope.genes.tables import by_accession

    entrez = {gene: number for number, gene in by_accession("entrez_id").items()}
    table = counts.loc[counts.index.intersection(list(entrez))].iloc[:, :3].set_axis(["GSM2", "GSM9", "GSM1"], axis=1)
    geo[MATRIX], geo[COUNTS] = (
        series(""),
        gzip.compress(table.rename(entrez).to_csv(sep="\t", index_label="GeneID").encode()),
    )
    done = run("study", "GSE17708", "--group", "time")
    assert done.table("samples")["time"].to_dict() == {"GSM2": "72 h", "GSM1": "0 h"}
    np.testing.assert_allclose(done.table("scores")["mu"], emtscope.score(table).table["mu"][["GSM2", "GSM1"]])


def test_an_rna_seq_series_without_counts_points_to_the_authors_files(geo, run):
    geo[MATRIX] = series("")
    run("score", "GSE17708").refused("NCBI has no counts", "/GSE17708/suppl/")


def test_several_platforms_need_a_choice(geo, run):
    geo[FOLDER] = listing("GSE17708-GPL96", "GSE17708-GPL97")
    geo[FOLDER + "GSE17708-GPL96_series_matrix.txt.gz"] = geo.pop(MATRIX)
    run("convert", "GSE17708").refused("GPL96, GPL97", "GSE17708-GPL96")
    for chosen in (["GSE17708-GPL96"], ["GSE17708", "--platform", "GPL96"]):
        assert run("convert", *chosen).table("expression").index.tolist() == ["EPCAM", "ZEB1"]


def test_the_platform_of_a_series_on_one_platform_can_be_named(geo, run):
    assert run("convert", "GSE17708-GPL96").table("expression").shape == (2, 2)
    run("convert", "GSE17708-GPL97").refused("GPL96")


def test_a_platform_without_curated_annotation_uses_the_submitted_table(geo, run):
    geo[CURATED], geo[SUBMITTED] = 404, ANNOTATION
    assert run("convert", "GSE17708").table("expression").index.tolist() == ["EPCAM", "ZEB1"]


def test_an_unknown_accession(geo, run):
    run("study", "GSE999999999").refused("absent or still private")


@pytest.mark.parametrize(
    ("trouble", "pause"), [(503, 0.5), (429, 7), (CUT_OFF, 0.5), (CAPTCHA, 0.5), (series()[:-20], 0.5)]
)
def test_passing_trouble_is_waited_out(geo, run, pauses, trouble, pause):
    geo[MATRIX] = [trouble, series()]
    assert run("convert", "GSE17708").code == 0
    assert pauses == [pause]


@pytest.mark.parametrize("path", [FOLDER, MATRIX, CURATED])
def test_a_captcha_is_named_and_never_cached(geo, run, pauses, path):
    geo[path] = CAPTCHA
    run("convert", "GSE17708").refused("CAPTCHA", "by hand", "https://ftp.ncbi.nlm.nih.gov" + path)
    assert cached() == (["GSE17708_series_matrix.txt.gz"] if path == CURATED else [])
    assert pauses[0] < pauses[1] < pauses[2]


def test_without_a_network_the_file_to_download_is_named(run):
    run("study", "GSE17708").refused("no network", "by hand", "GSE17708_series_matrix.txt.gz", FOLDER)


def test_a_local_file_causes_no_download(geo, run, write):
    assert run("convert", write(series())).table("expression").index.tolist() == ["1_at", "2_at"]
    assert not download.cache_folder().exists()


def test_gencode_gives_the_lengths_that_nothing_else_does(geo, run, write):
    exon = '1\tx\texon\t1\t{}\t.\t+\t.\tgene_id "g{}"; gene_name "{}";\n'
    gtf = exon.format(1000, 1, "CDH1") + exon.format(3000, 2, "VIM")
    geo["/pub/databases/gencode/Gencode_human/release_36/gencode.v36.annotation.gtf.gz"] = gzip.compress(gtf.encode())
    done = run("convert", write("gene\ta\nCDH1\t50\nVIM\t50\n"), "--units", "counts", "--to", "tpm")
    assert done.table("expression")["a"].tolist() == pytest.approx([750_000, 250_000])
