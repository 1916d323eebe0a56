"""What the option ``sets`` names, and how its genes find a cohort's."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import emtscope
from emtscope.cohort import gene_sets
from emtscope.cohort.gene_sets import load_gene_sets, match_gene_sets
from emtscope.core.errors import DownloadError
from emtscope.io import download

GMT = "first\tabout\tEPCAM\tVIM\n"


@pytest.fixture
def published(tmp_path, monkeypatch, write):
    """Serve a small file in place of the Hallmark collection, and give its path on the server."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    monkeypatch.setattr(gene_sets, "_HALLMARK_SHA256", hashlib.sha256(GMT.encode()).hexdigest())
    monkeypatch.setattr(download.time, "sleep", lambda _: None)
    with HTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "server")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("EMTSCOPE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setattr(download, "_GITHUB", f"http://127.0.0.1:{server.server_port}/")
        yield write(GMT, f"server/{gene_sets._HALLMARK}")
        server.shutdown()


def test_hallmark_is_downloaded_once_and_again_if_the_cached_copy_is_damaged(published):
    assert load_gene_sets("Hallmark") == {"first": ["EPCAM", "VIM"]}
    (download.cache_folder() / published.name).write_text("first\tabout\tZEB1\n")
    assert load_gene_sets("hallmark") == {"first": ["EPCAM", "VIM"]}
    published.unlink()
    assert load_gene_sets("hallmark") == {"first": ["EPCAM", "VIM"]}


def test_a_download_with_another_checksum_is_not_kept(published):
    published.write_text(GMT + "second\tabout\tZEB1\n")
    with pytest.raises(DownloadError, match=r"checksum differs.*give it with sets="):
        load_gene_sets("hallmark")
    assert not list(download.cache_folder().iterdir())


def test_sources_can_be_listed(write):
    path = write(GMT, "mine.gmt")
    sets = load_gene_sets([f"SET ER/PR, {path}", {"one": "ESR1"}])
    assert {name: len(genes) for name, genes in sets.items()} == {"SET_ERPR": 18, "first": 2, "one": 1}
    assert load_gene_sets(str(write(GMT, "a, b.gmt"))) == {"first": ["EPCAM", "VIM"]}


def test_a_title_is_passed_over_but_spaces_do_not_separate(write):
    assert load_gene_sets(write("My sets\n\n" + GMT)) == {"first": ["EPCAM", "VIM"]}
    with pytest.raises(emtscope.InputError, match="between tabs"):
        load_gene_sets(write(GMT.replace("\t", " ")))


@pytest.mark.parametrize(
    ("source", "words"),
    [("halmark", "not a file"), ("x" * 400, "not a file"), ({}, "No gene sets"), (3, "not int"),
     ([{"a": ["VIM"]}, {"a": ["CDH1"]}], "two different sets")],
)  # fmt: skip
def test_wrong_sources_are_named(source, words):
    with pytest.raises(emtscope.InputError, match=words):
        load_gene_sets(source)


def test_names_of_any_kind_find_their_genes_once():
    sets = {"mixed": ["TACSTD1", "EPCAM", "7431", "ENSG00000039068.19", "novel1", "ZEB1"], "absent": ["ZEB2"]}
    matched = match_gene_sets(sets, ["CDH1", "VIM", "EPCAM", "NOVEL1", ""])
    assert matched.members == {"mixed": ["EPCAM", "VIM", "CDH1", "NOVEL1"], "absent": []}
    assert matched.coverage.to_numpy().tolist() == [["mixed", 5, 4, 0.8, "ZEB1"], ["absent", 1, 0, 0, "ZEB2"]]
    assert match_gene_sets(sets, ["CDH1", "VIM", "EPCAM"], keep_ids=True).members["mixed"] == ["EPCAM"]


def test_mouse_sets_find_orthologs_and_genes_that_have_none():
    matched = match_gene_sets({"mouse": ["Trp53", "Cdh1", "H2-K1"]}, ["TP53", "CDH1", "H2-K1"])
    assert matched.members["mouse"] == ["TP53", "CDH1", "H2-K1"]
