import pytest

from emtscope.genes.identifiers import kind_of, species_of
from emtscope.genes.resolve import resolve


def genes(*names):
    kind = kind_of(names)
    return resolve(names, kind, species_of(names, kind))["gene"].tolist()


@pytest.mark.parametrize(
    "names",
    [
        ["CDH1", "VIM", "EPCAM"],
        ["cdh1", "vim", "epcam"],
        ["UVO", "VIM", "TACSTD1"],
        ["999", "7431", "4072"],
        ["999.0", "7431.0", "4072.0"],
        ["ENSG00000039068.19", "ENSG00000026025", "ENSG00000119888.11"],
        ["CDH1|999", "VIM|7431", "EPCAM (4072)"],
        ["Cdh1", "Vim", "Epcam"],
        ["ENSMUSG00000000303", "ENSMUSG00000026728", "ENSMUSG00000045394.9"],
    ],
)
def test_every_kind_of_name(names):
    assert genes(*names) == ["CDH1", "VIM", "EPCAM"]


def test_mouse_genes_go_through_orthologs_and_title_case_human_ones_do_not():
    assert genes("Trp53", "Cdh1") == ["TP53", "CDH1"]
    assert genes("Tp53", "Znf165", "Cdh1") == ["TP53", "ZNF165", "CDH1"]


def test_an_old_name_does_not_take_a_gene_that_is_present():
    assert genes("EPCAM", "TACSTD1", "VIM") == ["EPCAM", "", "VIM"]


def test_ambiguous_names_are_reported():
    assert resolve(["SIP1"], "symbol").iloc[0].tolist() == ["GEMIN2", "previous symbol", "GEMIN2|SCAF11|ZEB2"]


@pytest.mark.parametrize(
    ("date", "gene"),
    [("6-Sep", "SEPTIN6"), ("Sep-06", "SEPTIN6"), ("2006-09-07", "SEPTIN7"), ("05-Mar", "MARCHF5"), ("1-Mar", "")],
)
def test_a_date_is_repaired_only_if_one_gene_fits(date, gene):
    assert genes(date) == [gene]


def test_numbered_rows_are_not_entrez_identifiers():
    assert kind_of([str(i) for i in range(1, 3000)]) == "probe"
    assert kind_of([str(7892501 + 7 * i) for i in range(3000)]) == "probe"
