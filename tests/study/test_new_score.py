"""A score that is declared here, and added to the list, reaches every part of `score` and `study`."""

import pickle
import re
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData

import emtscope
from emtscope.cohort.gene_matrix import gene_matrix
from emtscope.core.citations import Citation
from emtscope.genes.signatures import TUMOUR_MESENCHYMAL
from emtscope.scores.catalogue import SCORES
from emtscope.scores.method import CellScorer, Scored, ScoreMethod, first_remarks

PAPER = Citation("Example 2020", "An invented reference, 2020.")


def mean_level(sign, samples, genes):
    values = sign * gene_matrix(samples.cohort, genes.found, "mean", log2=True).mean(axis=1)
    return Scored(values, first_remarks(len(values), {"a gene has no value": np.isnan(values)}))


def methods_text(scored):
    return [f"The M level ({PAPER}) is the mean of {scored.genes[0].share} genes."]


M_LEVEL = ScoreMethod(
    name="m_level",
    label="M level",
    direction=1,
    gene_lists={"M level": TUMOUR_MESENCHYMAL[:30]},
    of_samples=partial(mean_level, 1),
    methods_text=methods_text,
    citations=[PAPER],
)
NEGATED = replace(M_LEVEL, direction=-1, of_samples=partial(mean_level, -1))


def listing(method, analyse, *data, **options):
    SCORES.append(method)
    try:
        return analyse(*data, **options)
    finally:
        SCORES.remove(method)


@pytest.fixture(scope="module")
def studies(simulated, tmp_path_factory):
    signature = tmp_path_factory.mktemp("signature") / "pairs.tsv"
    signature.write_text("high\tlow\nVIM\tCDH1\nVIM\tCLDN7\nZEB1\tGRHL2\nFN1\tEPCAM\n")
    options = {"time": "os_months", "event": "status", "covariates": "age", "group": "subtype", "signature": signature}
    counts, clinical = simulated
    # A stronger effect, which so few patients show clearly.
    clinical = clinical.assign(
        os_months=clinical["os_months"] * np.exp(2 - 2 * clinical["true_emt"] - 3 * clinical["true_stroma"])
    )
    return [listing(method, emtscope.run_study, counts, clinical, **options) for method in (M_LEVEL, NEGATED)]


def drawn(result):
    """Give the text in each figure, by its name."""
    from matplotlib.figure import Figure
    from matplotlib.text import Text

    words = {}
    for picture in (picture for section in result.report.sections() for picture in section.pictures):
        figure = Figure()
        for draw in picture.panels:
            draw(figure.add_subplot())
        words[picture.name] = " ".join(text.get_text() for text in figure.findobj(Text))
    return words


def test_score_has_it_in_tables_findings_figures_and_methods(counts, tmp_path):
    gapped = counts.astype(float)
    gapped.loc["AXL", "SIM002-T"] = np.nan
    scores = listing(M_LEVEL, emtscope.score, gapped)
    assert scores.tables["scores"]["m_level"].count() == 11
    assert scores.remarks.loc["SIM002-T", "m_level"] == "a gene has no value"
    assert scores.table.loc["SIM002-T", "note"].endswith("; m_level: a gene has no value")
    assert scores.coverage.set_index("list").loc["M level", "found"] == 30
    assert "M level runs from" in scores.summary()
    assert "M level is withheld for 1 sample, such as SIM002-T: a gene has no value." in scores.summary()
    assert "M level, high = M" in drawn(scores)["agreement"]
    page = (pickle.loads(pickle.dumps(scores)).write(tmp_path) / "report.html").read_text()
    assert "is the mean of 30 of 30 genes" in page
    assert PAPER.reference in page


def test_its_needs_are_checked_for_it(counts):
    few = counts.drop([gene.symbol for gene in TUMOUR_MESENCHYMAL[3:30]])
    assert listing(M_LEVEL, emtscope.score, few).unavailable["m_level"].startswith("only 3 of the 30 M level genes")


def band_mean(band, columns):
    return band[:, columns].mean(axis=1)


def joined(bands, genes):
    values = np.concatenate(bands)
    return Scored(values, first_remarks(len(values), {}))


def test_cells_get_it_only_if_it_has_a_function_for_them(counts):
    cells = AnnData(counts.T.astype("float32"))
    score = partial(emtscope.score, scores="m_level", single_cell=True)
    assert "single cells" in listing(M_LEVEL, score, cells).unavailable["m_level"]
    scores = listing(replace(M_LEVEL, of_cells=CellScorer(band_mean, joined)), score, cells)
    expected = np.log2(counts / counts.sum() * 1e4 + 1).loc[[gene.symbol for gene in TUMOUR_MESENCHYMAL[:30]]].mean()
    np.testing.assert_allclose(scores.table["m_level"], expected, rtol=1e-5)


def test_a_study_has_it_in_tables_findings_figures_and_methods(studies):
    study = studies[0]
    for table in ("stroma", "groups", "group_tests", "cox", "score_increment"):
        assert "m_level" in set(study.tables[table]["score"])
    for section in ("scores", "stroma", "groups", "prognosis", "increments"):
        assert "M level" in str(study.sections[section].report.findings)
    figures = drawn(study)
    for figure in ("stroma", "forest"):
        assert "M level" in figures[figure]
    assert PAPER in study.report.methods[0].works


def test_negated_with_its_direction_declared_it_gives_the_same_conclusions(studies):
    plain, negated = studies
    np.testing.assert_allclose(negated.scores.table["m_level"], -plain.scores.table["m_level"])
    ratios = negated.prognosis.ratios("m_level_negated"), plain.prognosis.ratios("m_level")
    np.testing.assert_allclose(ratios[0]["coef"], ratios[1]["coef"])
    for study in studies:
        found = str(study.report.findings)
        assert "and M level largely track stroma." in found
        assert re.search(r"M level: Kruskal-Wallis p = \S+, from differentiated \(most epithelial\)", found)
        assert "A more mesenchymal M level goes with worse outcome" in found
        assert "M level adds, with mesenchymal tumours faring worse" in found
    for section in ("groups", "prognosis", "increments"):
        assert negated.sections[section].report.findings == plain.sections[section].report.findings
    performance = [study.tables["signature_performance"].drop(columns="marker") for study in studies]
    pd.testing.assert_frame_equal(*performance)
    assert "M level, high = E" in drawn(negated)["stroma"]
