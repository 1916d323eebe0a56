"""The built-in breast atlas, on profiles made from its own components and on public cohorts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Annotation, Text
from scipy import stats

import emtscope
from emtscope.atlas.placing.tissue import tissue_genes
from emtscope.scores.sample_type import OF_TISSUE

FOLDER = Path(emtscope.__file__).parent / "atlas" / "data" / "breast"


@pytest.fixture(scope="module")
def atlas():
    return emtscope.read_atlas("breast")


def typical_tumour(atlas, subtype):
    """Give log2 values of the mean tumour of a subtype, with noise."""
    reference = atlas.reference
    scores = reference.scores[reference.labels["pam50"] == subtype].mean(axis=0)
    profile = atlas.familiarity.means[0] + scores @ atlas.gene_space.loadings[: len(scores)]
    return pd.Series(8 + 2 * np.random.default_rng(0).normal(profile, 0.2), atlas.genes, name=subtype)


def test_it_holds_no_names_profiles_or_outcomes(atlas):
    assert atlas.reference.labels.columns.tolist() == ["cohort", "pam50", "er", "pgr", "her2"]
    assert json.loads((FOLDER / "atlas.json").read_text())["samples"] is None
    assert atlas.reference.profiles is None
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) < 2e6
    assert list(atlas.voters) == ["pam50", "er", "pgr"]


def test_one_tumour_gets_one_page(atlas, run, write):
    tumour = typical_tumour(atlas, "Basal").rename_axis("gene").to_frame()
    done = run("atlas", "place", write(tumour), "--atlas", "breast")
    assert done.table("atlas_labels")["value"].tolist() == ["Basal", "negative", "negative"]
    assert "cannot predict her2" in done.said
    placement, figure = emtscope.place_in_atlas(tumour, atlas), Figure()
    assert placement.percentiles.set_index("name").loc["ESR1", "percentile"] < 25
    assert "emtscope's own, and not the published one" in placement.report.methods[0]
    emtscope.plot.sample_profile(placement, "Basal", ax=figure.subplots())
    page = " ".join(text.get_text() for text in figure.findobj(Text))
    for words in ("Basal, 5 of 5", "Balanced accuracy", "her2: not predicted", "MKI67", "Cancer-cell EMT", "SET ERPR"):
        assert words in page
    assert "For research only" in page
    assert f"with {placement.pathways.neighbourhood['call'].count() * 0.05:g} expected by chance" in page


def test_another_tissue_is_foreign_but_a_larger_shift_of_platform_is_not(atlas):
    tumour, listed = typical_tumour(atlas, "LumA"), tissue_genes().reindex(atlas.genes, fill_value=None).fillna("")
    shifts = {
        kind: 1.2 * (listed["high"].str.contains(kind) * 1 - listed["low"].str.contains(kind))
        for kind in ("LUAD", "OV", "PRAD")
    }
    shifts["platform"] = np.random.default_rng(1).normal(0, 1, len(tumour))
    placement = emtscope.place_in_atlas(pd.DataFrame(shifts).add(tumour, axis=0), atlas)
    assert placement.status["verdict"].tolist() == ["foreign"] * 3 + ["unfamiliar"]
    assert set(placement.calls["sample"]) == set(placement.percentiles["sample"]) == {"platform"}


def test_what_is_no_tumour_gets_no_labels_unless_the_atlas_is_of_its_kind(atlas):
    tumour, fat = typical_tumour(atlas, "LumA"), ["ADIPOQ", "PLIN1", "GPD1", "LIPE", "LPL"]
    samples = {
        "tumour": tumour,
        "TCGA-AA-0001-11A": tumour,
        "fatty": tumour.mask(tumour.index.isin(fat), tumour.max()),
        "line": tumour.mask(tumour.index.isin(OF_TISSUE), tumour.min()) + np.resize([1, 0, -1], len(tumour)),
    }
    placement = emtscope.place_in_atlas(pd.DataFrame(samples), atlas)
    assert placement.status["content"].fillna("").tolist() == ["", "normal tissue", "fat", "no stroma"]
    assert placement.status["verdict"].tolist()[1:] == ["foreign"] * 3
    assert set(placement.calls["sample"]) == set(placement.percentiles["sample"]) == {"tumour"}
    assert "No: it is rich in fat" in emtscope.place_in_atlas(samples["fatty"].to_frame(), atlas).summary()
    noise = np.random.default_rng(2).normal(0, 0.3, (len(tumour), 21))
    alike = pd.DataFrame(noise, tumour.index).add_prefix("S")
    own = emtscope.fit_atlas(alike.iloc[:, 1:].add(samples["line"].mask(tumour.index.isin(fat), tumour.max()), axis=0))
    others = pd.DataFrame({"fatty": samples["fatty"], "line": samples["line"] + 3 * alike["S0"]})
    assert emtscope.place_in_atlas(others, own).status["content"].isna().all()


def test_an_unfamiliar_tumour_gets_no_plain_accuracy_and_its_page_is_legible(atlas):
    tumour = typical_tumour(atlas, "LumA")
    tumour += np.random.default_rng(1).normal(0, 1, len(tumour))
    tumour["ESR1"] = tumour.max() + 1
    placement, figure = emtscope.place_in_atlas(tumour.to_frame(), atlas), Figure(figsize=(7, 7))
    assert placement.calls["accuracy"].isna().tolist() == [True] * 3
    assert "accuracy-unknown" in [note.code for note in placement.notes if note.level == "caution"]
    assert placement.summary().count("% on the atlas's platforms") == 3
    emtscope.plot.sample_profile(placement, "LumA", ax=figure.subplots())
    figure.draw_without_rendering()
    texts = {text.get_text()[:9]: text.get_window_extent() for text in figure.findobj(Annotation)}
    assert texts["about 100"].x1 < texts["among 780"].x0


def test_microdissected_stroma_gets_no_labels(atlas, reference):
    placement = emtscope.place_in_atlas(reference / "cancer-cells" / "lcm_ovary_gse9899.tsv.gz", atlas)
    assert placement.status.loc[["GSM249674", "GSM249678", "GSM249680"], "content"].tolist() == ["stroma"] * 3


def test_an_atlas_of_ones_own_goes_before_the_built_in_one_of_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "breast").mkdir()
    assert emtscope.read_atlas("breast").name
    emtscope.write_atlas(emtscope.read_atlas(Path(__file__).parents[1] / "fixtures" / "atlas_format_1"), "breast")
    assert not emtscope.read_atlas("breast").name
    with pytest.raises(emtscope.InputError, match="built-in atlas: breast"):
        emtscope.read_atlas("lung")


def test_its_percentiles_are_those_of_todays_scores_and_colon_gets_no_labels(atlas, reference):
    counts = emtscope.read_expression(reference / "breast" / "tcga_brca_counts.tsv.gz")
    table = emtscope.place_in_atlas(counts, atlas).percentiles.query("calibrated and among == 'TCGA-BRCA'")
    for _, rows in table.dropna(subset="score").groupby("name"):
        expected = stats.percentileofscore(rows["score"], rows["score"], "mean")
        np.testing.assert_allclose(rows["percentile"], expected, atol=4, err_msg="Run scripts/refit_breast_atlas.py")
    assert table["score"].count() > 300
    assert emtscope.place_in_atlas(reference / "colorectal" / "gse24549_log2.tsv.gz", atlas).calls.empty
