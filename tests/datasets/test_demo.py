"""The demonstration shows every part of a study, and each part recovers what was simulated."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from emtscope.datasets.simulate import TRUE_HAZARD_RATIO


@pytest.fixture(scope="module")
def truth(demo):
    return pd.read_csv(demo.folder / "simulated" / "clinical.tsv", sep="\t", index_col=0).query("tissue == 'tumour'")


def test_the_report_has_every_section_in_a_browser(demo, visit):
    page = visit(demo.folder)
    headings = page.locator("h2").all_inner_texts()
    assert headings[:2] == ["What are the cancer cells like?", "How much of each score is stroma?"]
    assert (page.locator("article").count(), page.locator("article svg").count(), headings[-1]) == (5, 5, "Appendix")
    assert len(set(headings)) == len(headings)
    for words in ("Clipped predictors", "adjusted for stroma", "pathways", "atlas", "High risk"):
        assert words in page.locator("#appendix").inner_text()
    figures = {path.stem for path in demo.folder.glob("*.png")}
    assert figures == {path.stem for path in demo.folder.glob("*.pdf")}
    assert page.locator("svg").count() == len(figures)
    assert "Hybrid or mixture" in visit(demo.folder / "cell-lines").locator("h2").all_inner_texts()


def test_the_printed_command_repeats_it(demo, run):
    again = run(*shlex.split(demo.printed.splitlines()[-1])[1:-2])
    for table in demo.folder.glob("*.tsv"):
        assert (again.folder / table.name).read_bytes() == table.read_bytes()
    # So in the demo's own folder it replaces these files, and keeps no copies.
    commands = {entry["command"] for entry in json.loads((demo.folder / "run.json").read_text())["files"].values()}
    assert commands == {"study"}


def test_the_report_finds_that_the_cancer_cells_were_planted_and_not_the_stroma(demo, truth):
    scores = demo.table("scores").loc[truth.index]
    assert abs(truth["true_emt"].corr(truth["true_stroma"])) < 0.15
    assert scores["stroma"].corr(truth["true_stroma"], method="spearman") > 0.95
    ratio = demo.table("cox").query("score == 'cancer_emt' and model == 'covariates + stroma'").loc["cancer_emt"]
    assert 1 < ratio["lower"] < TRUE_HAZARD_RATIO ** truth["true_emt"].std() < ratio["upper"]
    assert "differs by subtype? The cancer cells: cancer-cell EMT differs" in demo.printed
    assert (
        "predicts outcome? The cancer cells: a more mesenchymal state of the cancer cells goes with worse" in demo.said
    )


def test_only_the_planted_pathways_go_with_outcome(demo):
    cox = demo.table("pathway_cox")
    # The mesenchymal genes are mostly the stroma's, which was given no effect.
    assert set(cox.index[cox["q"] < 0.05]) == {"epithelial"}
    assert cox.loc["epithelial", "hr"] < 1 < cox.loc["mesenchymal", "hr"]


def test_the_atlas_and_the_signature_follow_emt(demo, truth):
    plane = demo.table("coordinates").loc[truth.index, ["x", "y"]].assign(constant=1)
    for planted in (truth["true_emt"], np.sqrt(truth["true_stroma"])):
        assert planted.corr(plane @ np.linalg.lstsq(plane, planted, rcond=None)[0]) > 0.95
    assert demo.table("risk")["votes"].corr(truth["true_emt"]) > 0.85


def test_mixtures_are_measured_and_hybrids_lie_further_out(demo):
    lines = demo.table("cell-lines/mixture").join(demo.table("simulated/cell_line_kinds"))
    hybrid = lines["kind"] == "hybrid"
    assert np.abs(lines["f_m"] - lines["true_f_m"])[~hybrid].max(skipna=False) < 0.1
    assert lines["distance"][hybrid].min() > 2 * lines["distance"][~hybrid].max()
    assert (lines["verdict"][hybrid] == "off the E-M curve").sum() >= 3


def test_the_report_cites_hides_folders_and_fits_a_phone(demo, visit):
    page = visit(demo.folder)
    assert "George JT" in page.locator("#methods").inner_text()
    assert str(demo.folder) not in page.content()
    page.get_by_role("link", name="Methods").click()
    assert page.evaluate("scrollY") > 1000
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_time_course_of_cells_ends_mesenchymal(demo):
    shares = pd.read_csv(demo.folder / "time-course" / "state_shares.tsv", sep="\t", index_col=0)
    assert shares["f_m"].to_numpy() == pytest.approx([0, 0, 0.05, 0.3, 0.72], abs=0.1)
    assert (demo.folder / "time-course" / "state_shares.png").exists()
