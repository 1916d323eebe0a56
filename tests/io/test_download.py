"""Accessions and other downloads, against a server on this machine that plays GEO."""

import gzip
import hashlib
import itertools
import os
import shutil
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import emtscope
from emtscope.core.errors import DownloadError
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
WITHOUT_GENES = ANNOTATION.replace(b"Gene Symbol", b"SPOT").replace(b"EPCAM", b"0.1").replace(b"ZEB1", b"0.2")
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
def requested():
    return []


@pytest.fixture
def geo(monkeypatch, requested):
    """Give the server's answers by path: bytes, a status, one with its Retry-After, or a list to give in turn."""
    answers = {FOLDER: listing("GSE17708"), MATRIX: series(), CURATED: gzip.compress(ANNOTATION)}
    with serving(answers, requested) as port:
        monkeypatch.setenv("EMTSCOPE_MIRROR", f"http://127.0.0.1:{port}")
        yield answers


@contextmanager
def serving(answers, requested, tls=None):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            answer = answers.get(self.path, 404)
            answer = answer.pop(0) if isinstance(answer, list) else answer
            answer, wait = answer if isinstance(answer, tuple) else (answer, None)
            requested.append(self.path)
            body = answer if isinstance(answer, bytes) else b""
            self.send_response(answer if isinstance(answer, int) else 200)
            self.send_header("Content-Length", str(len(body) + 100 * (answer is CUT_OFF)))
            if wait is not None:
                self.send_header("Retry-After", wait)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls is not None:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_port
        finally:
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


@pytest.mark.parametrize("curated", [404, 403, WITHOUT_GENES])
def test_a_platform_without_curated_annotation_uses_the_submitted_table(geo, run, curated):
    geo[CURATED], geo[SUBMITTED] = curated, ANNOTATION
    assert run("convert", "GSE17708").table("expression").index.tolist() == ["EPCAM", "ZEB1"]


def test_a_refused_platform_is_not_called_absent(geo, run):
    geo[CURATED] = 403
    run("convert", "GSE17708").refused("403", CURATED, "--platform")


@pytest.mark.parametrize("table", [WITHOUT_GENES, b"^PLATFORM = GPL96\n!Platform_title = A sequencer\n"])
def test_a_whole_file_of_no_use_is_fetched_once_and_not_called_a_failed_download(geo, run, requested, table):
    geo[CURATED], geo[SUBMITTED] = 410, table
    done = run("convert", "GSE17708")
    done.refused("arrived whole", "GPL96.txt")
    assert not any(words in done.said for words in ("Cannot download", ".partial"))
    assert requested.count(SUBMITTED) == 1
    assert cached() == ["GSE17708_series_matrix.txt.gz"]


def test_a_platform_table_that_breaks_off_is_fetched_again(geo, run):
    geo[CURATED], geo[SUBMITTED] = 410, [ANNOTATION[:-25], ANNOTATION]
    assert run("convert", "GSE17708").table("expression").index.tolist() == ["EPCAM", "ZEB1"]


def test_an_unknown_accession(geo, run):
    run("study", "GSE999999999").refused("absent or still private", "later")


@pytest.mark.parametrize(
    ("trouble", "pause"),
    [
        *((trouble, 0.5) for trouble in (403, 404, 503, CUT_OFF, CAPTCHA, b"", series()[:-20])),
        *(((429, wait), pause) for wait, pause in [("7", 7), ("9999", 60), ("soon", 0.5), (formatdate(0), 0.5)]),
    ],
    ids=itertools.count(),
)
def test_passing_trouble_is_waited_out(geo, run, pauses, trouble, pause):
    geo[MATRIX] = [trouble, series()]
    assert run("convert", "GSE17708").code == 0
    assert pauses == [pause]


def test_a_server_can_name_the_time_of_the_next_try(geo, run, pauses):
    geo[FOLDER] = [(503, formatdate(time.time() + 50, usegmt=True)), geo[FOLDER]]
    assert run("convert", "GSE17708").code == 0
    assert 10 < pauses[0] <= 50


def test_a_passing_404_does_not_cost_the_curated_annotation(geo, run):
    geo[CURATED], geo[SUBMITTED] = [404, geo[CURATED]], ANNOTATION.replace(b"ZEB1", b"VIM")
    assert run("convert", "GSE17708").table("expression").index.tolist() == ["EPCAM", "ZEB1"]


def test_the_mirror_does_not_replace_github(geo, requested, monkeypatch):
    monkeypatch.setattr(download, "_GITHUB", os.environ["EMTSCOPE_MIRROR"] + "/github/")
    geo["/github/owner/sets.gmt"] = b"sets"
    path = download.fetch_from_github("owner/sets.gmt", hashlib.sha256(b"sets").hexdigest(), by_hand="")
    assert path.read_bytes() == b"sets"
    monkeypatch.setenv("EMTSCOPE_MIRROR", "nowhere")
    with pytest.raises(DownloadError, match="checksum differs"):
        download.fetch_from_github("owner/sets.gmt", "another", by_hand="")
    assert requested == ["/github/owner/sets.gmt"] * 2


def test_a_mirror_that_is_no_address_is_named(run, monkeypatch, pauses):
    monkeypatch.setenv("EMTSCOPE_MIRROR", "mirror")
    run("convert", "GSE17708").refused("not a web address", "EMTSCOPE_MIRROR")
    assert not pauses


def test_an_untrusted_certificate_is_named_and_the_advice_works(run, monkeypatch, pauses, tmp_path, unavailable):
    if not shutil.which("openssl"):
        unavailable("no openssl to make a certificate")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with serving({FOLDER: listing("GSE17708"), MATRIX: series()}, [], context) as port:
        monkeypatch.setenv("EMTSCOPE_MIRROR", f"https://127.0.0.1:{port}")
        done = run("survival", "GSE17708", "--time=t", "--event=e")
        done.refused("certificate is not trusted", "REQUESTS_CA_BUNDLE")
        assert ("no network" in done.said, pauses) == (False, [])
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert len(emtscope.read_clinical("GSE17708")) == 2


@pytest.mark.parametrize("name", ["GSE17708_series_matrix.txt.gz", "GPL96.txt"])
@pytest.mark.parametrize("left", [0, -25])
def test_a_damaged_download_is_fetched_again(geo, run, name, left):
    geo[CURATED], geo[SUBMITTED] = 404, ANNOTATION
    first = run("convert", "GSE17708").table("expression")
    whole = (file := download.cache_folder() / name).read_bytes()
    file.write_bytes(whole[:left])
    assert run("convert", "GSE17708").table("expression").equals(first)
    assert file.read_bytes() == whole


def test_downloads_need_no_cache(geo, run, write, monkeypatch, requested):
    monkeypatch.setenv("EMTSCOPE_CACHE", str(write("", "a file") / "cache"))
    done = run("convert", "GSE17708", "--clinical", "GSE17708")
    assert done.table("expression").index.tolist() == ["EPCAM", "ZEB1"]
    assert "not kept" in done.said
    assert requested.count(MATRIX) == 1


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


def test_gencode_is_downloaded_when_it_is_named(geo, run, write):
    exon = '1\tx\texon\t1\t{}\t.\t+\t.\tgene_id "g{}"; gene_name "{}";\n'
    gtf = exon.format(1000, 1, "CDH1") + exon.format(3000, 2, "VIM")
    geo["/pub/databases/gencode/Gencode_human/release_36/gencode.v36.annotation.gtf.gz"] = gzip.compress(gtf.encode())
    counts = write("gene\ta\nCDH1\t50\nVIM\t50\n")
    done = run("convert", counts, "--units", "counts", "--to", "tpm", "--gene-lengths", "gencode")
    assert done.table("expression")["a"].tolist() == pytest.approx([750_000, 250_000])
