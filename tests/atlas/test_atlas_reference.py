"""Pathway scores against R, and atlases against stored answers, on four breast cancer cohorts."""

import json
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import emtscope
from emtscope.atlas.neighbours import neighbourhoods
from emtscope.cohort.load import load_cohort
from emtscope.pathways import cdf
from emtscope.stats.roc import roc

FILES = {"scanb": "scanb_log2fpkm", "tcga": "tcga_brca_counts", "gse3143": "gse3143_log2", "gse31448": "gse31448_log2"}


class Breast:
    def __init__(self, reference):
        self.folder = reference / "breast"
        self.sets = [reference / "gene-sets" / "h.all.v7.0.symbols.gmt", "set-erpr"]
        self.cohort = cache(self._cohort)

    def _cohort(self, name, keep_ids=True):
        table = self.folder / f"{FILES[name].rpartition('_')[0]}_samples.tsv"
        return load_cohort(self.folder / f"{FILES[name]}.tsv.gz", table, {"keep_ids": keep_ids})

    def expected(self, name):
        return pd.read_csv(self.folder / "expected" / f"{name}.tsv.gz", sep="\t", index_col="sample")

    def fit(self, *names, keep_ids=True, **keywords):
        return emtscope.fit_atlas({name: self.cohort(name, keep_ids) for name in names}, **keywords)

    def auc(self, coordinates, name):
        er = self.cohort(name).samples["er"]
        area = roc(coordinates["x"][er.index].to_numpy(), (er == "positive").to_numpy()).auc
        return max(area, 1 - area)


@pytest.fixture(scope="module")
def breast(reference):
    return Breast(reference)


@pytest.mark.parametrize(
    ("answer", "name", "method", "tolerance"),
    [("gsva_gaussian_scanb", "scanb", "gsva", 1e-5), ("gsva_gaussian_gse3143", "gse3143", "gsva", 1e-5),
     ("gsva_poisson_tcga_first40", "tcga", "gsva", 1e-3), ("ssgsea_raw_scanb", "scanb", "ssgsea", 1e-4),
     ("singscore_scanb", "scanb", "singscore", 1e-6)],
)  # fmt: skip
def test_scores_match_r(breast, answer, name, method, tolerance):
    expected, cohort = breast.expected(answer), breast.cohort(name)
    scores = emtscope.score_pathways(
        cohort.select(cohort.samples.index.isin(expected.index)),
        breast.sets,
        method=method,
        kernel="poisson" if "poisson" in answer else "auto",
    )
    pd.testing.assert_frame_equal(scores.table, expected, rtol=0, atol=tolerance, check_index_type=False)


def test_half_the_reads_make_no_pathway_differ(reference, breast):
    counts = pd.read_csv(reference / "colorectal/tcga_coad_counts.tsv.gz", sep="\t", index_col=0, usecols=range(81))
    thinned = np.arange(80) % 2 == 0
    counts[:] = np.random.default_rng(0).binomial(counts, np.where(thinned, 0.5, 1))

    def differing(**options):
        table = emtscope.score_pathways(counts, breast.sets[0], **options).table
        return (stats.false_discovery_control(stats.ttest_ind(table[thinned], table[~thinned]).pvalue) < 0.05).sum()

    assert differing() == 0
    assert differing(kernel="poisson") > 10


def test_the_grid_alone_matches_r(breast, monkeypatch):
    monkeypatch.setattr(cdf, "_PAIRS_TO_SPARE", 1)
    scores = emtscope.score_pathways(breast.cohort("gse3143"), breast.sets)
    np.testing.assert_allclose(scores.table, breast.expected("gsva_gaussian_gse3143"), rtol=0, atol=1e-3)


@pytest.mark.parametrize(("model", "names"), [("A", ("tcga", "gse3143")), ("B", ("scanb", "gse3143"))])
def test_the_papers_recipe_matches_the_stored_models(breast, model, names):
    fit, expected = breast.fit(*names, recipe="paper", panel="published"), breast.expected(f"ember_{model}_coordinates")
    close = {"rtol": 0, "atol": 1e-5}
    np.testing.assert_allclose(fit.samples["lisi"], expected["lisi_pc34"][fit.samples.index], **close)
    summary = json.loads((breast.folder / "expected" / "ember_summary.json").read_text())[model]
    own = fit.components[fit.components["recipe"] == "paper"].head(6)
    np.testing.assert_allclose(
        own[["singular_value", "cohort_r2"]].T, [summary["singular_values"], summary["cohort_r2"]], atol=1e-3
    )
    columns = [f"PC{i}" for i in range(1, 7)]
    for name in FILES:
        placement = emtscope.place_in_atlas(breast.cohort(name), fit, sets=breast.sets if model == "B" else None)
        np.testing.assert_allclose(
            placement.coordinates[columns], expected.loc[placement.status.index, columns], **close
        )
        if model == "B":
            asis = placement.pathways.uncalibrated
            np.testing.assert_allclose(
                asis, breast.expected("asis_scores").loc[asis.index, asis.columns], rtol=0, atol=1e-4
            )
    if model == "B":
        stored = breast.expected("ember_B_neighbourhood").loc[fit.samples.index]
        found = neighbourhoods(fit.coordinates, stored[["score"]], radius=fit.atlas.radius).set_index("sample")
        assert found["neighbours"].tolist() == stored["neighbours"].tolist()
        enough = stored["neighbours"] >= 5
        np.testing.assert_allclose(
            found[["mean", "sd"]][enough], stored[["neighbour_mean", "neighbour_sd"]][enough], **close
        )


@pytest.mark.parametrize(
    ("names", "mixing", "areas"),
    [(("tcga", "gse3143"), 1.68, [0.969, 0.949, 0.877]), (tuple(FILES), 2.58, [0.968, 0.948, 0.880])],
)
def test_the_default_recipe_on_the_published_panel(breast, names, mixing, areas):
    # The independent version ranked TCGA's counts without correcting them for length.
    cohorts = {name: breast.cohort(name) for name in FILES}
    cohorts["tcga"] = replace(cohorts["tcga"], facts=replace(cohorts["tcga"].facts, units="umi"))
    fit = emtscope.fit_atlas({name: cohorts[name] for name in names}, panel="published")
    assert fit.samples["lisi"].mean() == pytest.approx(mixing, abs=0.005)
    found = [breast.auc(emtscope.place_in_atlas(cohorts[name], fit).coordinates, name) for name in list(FILES)[:3]]
    assert found == pytest.approx(areas, abs=0.0005)


def test_a_filter_of_weak_genes_makes_no_tumour_look_new(breast):
    counts = pd.read_csv(breast.folder / f"{FILES['tcga']}.tsv.gz", sep="\t", index_col=0)
    fit, new = emtscope.fit_atlas(counts.iloc[:, 30:]), counts.iloc[:, :30]
    verdicts = emtscope.place_in_atlas(new[(new / new.sum() > 1e-6).mean(axis=1) >= 0.5], fit).status["verdict"]
    assert (verdicts == "familiar").mean() >= 0.9


def test_an_unseen_platform_is_placed_but_not_calibrated(breast):
    fit = breast.fit("tcga", "gse3143", keep_ids=False)
    placement = emtscope.place_in_atlas(breast.cohort("scanb", False), fit, sets=breast.sets)
    assert breast.auc(placement.coordinates, "scanb") >= 0.95
    assert placement.pathways.asis.isna().all(axis=None)


def test_the_default_recipe_with_its_own_panel(breast):
    fit = breast.fit("scanb", "tcga")
    assert min(breast.auc(fit.coordinates, name) for name in ("scanb", "tcga")) >= 0.9
    assert breast.fit(*FILES).samples["lisi"].mean() >= 2.3
    asis = emtscope.place_in_atlas(
        breast.cohort("scanb"), breast.fit("scanb", "gse3143"), sets=breast.sets
    ).pathways.asis
    assert asis.corrwith(breast.expected("gsva_gaussian_scanb"), method="spearman").median() >= 0.88
