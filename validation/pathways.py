"""Pathway scores against R, and atlases against reference answers in four breast cohorts."""

import io
import os
import warnings
from contextlib import redirect_stdout
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from page import table_of

import emtscope
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.neighbours import neighbourhoods
from emtscope.atlas.placing.close_pairs import compare_close_pairs
from emtscope.atlas.placing.place import Placement
from emtscope.cohort.load import load_cohort
from emtscope.cohort.model import Cohort
from emtscope.stats.roc import roc

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
SETS = [DATA / "gene-sets" / "h.all.v7.0.symbols.gmt", "set-erpr"]
BREAST = {
    "SCAN-B": "scanb_log2fpkm",
    "TCGA": "tcga_brca_counts",
    "GSE3143": "gse3143_log2",
    "GSE31448": "gse31448_log2",
}
WITH_ER = ("SCAN-B", "TCGA", "GSE3143")
TRAININGS = [("TCGA", "GSE3143"), ("SCAN-B", "TCGA"), ("SCAN-B", "GSE3143"), tuple(BREAST), ("SCAN-B",)]
Claims = dict[str, str]
SPLITS = 100


@cache
def cohort(name: str, keep_ids: bool = True) -> Cohort:
    table = DATA / "breast" / f"{BREAST[name].rpartition('_')[0]}_samples.tsv"
    return load_cohort(DATA / "breast" / f"{BREAST[name]}.tsv.gz", table, {"keep_ids": keep_ids})


def half(name: str, side: int) -> Cohort:
    whole = cohort(name, False)
    return whole.select(np.arange(len(whole.samples)) % 2 == side)


def expected(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / "breast" / "expected" / f"{name}.tsv.gz", sep="\t", index_col="sample")


def gap(ours: pd.DataFrame | pd.Series, theirs: pd.DataFrame | pd.Series) -> str:
    return f"{np.nanmax(np.abs(ours - theirs).to_numpy(float)):.0e}"


def table(*rows: tuple[object, ...]) -> None:
    print(table_of(rows[0], rows[1:]))


def title(names: tuple[str, ...]) -> str:
    return "All four" if len(names) == len(BREAST) else " + ".join(names)


def against_references() -> Claims:
    rows = []
    for words, name, method, answer in (
        ("GSVA, Gaussian, SCAN-B", "SCAN-B", "gsva", "gsva_gaussian_scanb"),
        ("GSVA, Gaussian, GSE3143", "GSE3143", "gsva", "gsva_gaussian_gse3143"),
        ("GSVA, Poisson, 40 of TCGA", "TCGA", "gsva", "gsva_poisson_tcga_first40"),
        ("ssGSEA, SCAN-B", "SCAN-B", "ssgsea", "ssgsea_raw_scanb"),
        ("singscore, SCAN-B", "SCAN-B", "singscore", "singscore_scanb"),
    ):
        theirs = expected(answer)
        data = cohort(name).select(cohort(name).samples.index.isin(theirs.index))
        ours = emtscope.score_pathways(data, SETS, method=method, kernel="poisson" if name == "TCGA" else "auto")
        rows.append(
            (words, "singscore 1.29 in R" if method == "singscore" else "GSVA 1.46 in R", gap(ours.table, theirs))
        )
    claims = {f"Largest difference from R: {words}": difference for words, _, difference in rows}
    for model, names in (("A", ("TCGA", "GSE3143")), ("B", ("SCAN-B", "GSE3143"))):
        fit = emtscope.fit_atlas({name: cohort(name) for name in names}, recipe="paper", panel="published")
        placed = [emtscope.place_in_atlas(cohort(name), fit, sets=SETS if model == "B" else None) for name in BREAST]
        theirs, ours = expected(f"ember_{model}_coordinates"), pd.concat([each.coordinates for each in placed])
        rows.append((f"Paper's recipe on {title(names)}: PC1 to PC6, four cohorts", "The paper's R functions",
                     gap(ours.filter(like="PC"), theirs.filter(like="PC"))))  # fmt: skip
        rows.append(("The same: LISI", "harmonypy 0.0.10", gap(fit.samples["lisi"], theirs["lisi_pc34"])))
    stored = expected("ember_B_neighbourhood").loc[fit.samples.index]
    found = neighbourhoods(fit.coordinates, stored[["score"]], radius=1).set_index("sample")
    columns = stored[["neighbours", "neighbour_mean", "neighbour_sd"]].set_axis(["neighbours", "mean", "sd"], axis=1)
    rows.append(("The same: neighbours, their mean and SD", "Direct calculation", gap(found[columns.columns], columns)))
    asis = pd.concat([each.pathways.uncalibrated for each in placed])
    rows.append(("The same: ASIS", "The paper's R functions", gap(asis, expected("asis_scores")[asis.columns])))
    print(
        "## Against other programs\n\n"
        "The paper is that of EMBER (Ronchi et al. 2024). Its R functions project samples on given loadings, so the "
        "stored answers were fitted by separate NumPy code, and checked with those functions and harmonypy to within "
        "1e-5. LISI is the effective number of cohorts among a sample's neighbours, and ASIS the paper's pathway score "
        "of a single sample.\n"
    )
    table(("Result", "Reference", "Largest difference"), *rows)
    against_the_paper(fit, placed[0])
    return claims


def against_the_paper(paper: AtlasFit, placed: Placement) -> None:
    default = emtscope.fit_atlas({name: cohort(name) for name in ("SCAN-B", "GSE3143")}, panel="published")
    columns = []
    for fit, placement in ((paper, placed), (default, emtscope.place_in_atlas(cohort("SCAN-B"), default, sets=SETS))):
        rho = placement.pathways.asis.corrwith(expected("gsva_gaussian_scanb"), method="spearman")
        slopes = fit.missing_genes.query("axis == 'x' and share == 0.3").groupby("removed")["slope"].mean()
        columns.append((
            f"{rho.median():.3f}", f"{rho.min():.2f}",
            f"{fit.stability['jaccard'].mean():.2f}",
            f"{slopes['at random']:.2f}", f"{slopes['heaviest in the map']:.2f}",
        ))  # fmt: skip
    print(
        "## Against the paper\n\n"
        "The authors' loadings are not available, so their figures are set beside atlases of SCAN-B and GSE3143. Their "
        "finding that missing genes do no harm does not reproduce: counting them as zero shrinks the map.\n"
    )
    figures = ("Spearman of ASIS with GSVA on SCAN-B, median of the sets", "The same, lowest",
               "Jaccard index after refitting",
               "Slope of x without 30% of the genes, at random", "The same, the heaviest genes")  # fmt: skip
    published = ("", "0.83, of selected sets", "0.74", "", "no effect")
    table(("Figure", "Paper", "Paper's recipe", "Default recipe"), *zip(figures, published, *columns, strict=True))


def mixing_and_er(names: tuple[str, ...], panel: str | None) -> tuple[list[str], AtlasFit]:
    keep_ids, areas = panel is not None, []
    fit = emtscope.fit_atlas({name: cohort(name, keep_ids) for name in names}, panel=panel)
    for name in WITH_ER:
        data = cohort(name, keep_ids)
        x = (fit if name in names else emtscope.place_in_atlas(data, fit)).coordinates["x"][data.samples.index]
        area = roc(x.to_numpy(), (data.samples["er"] == "positive").to_numpy()).auc
        areas.append(f"{max(area, 1 - area):.3f}")
    return [f"{fit.samples['lisi'].mean():.2f}", *areas], fit


def default_recipe() -> Claims:
    print(
        "## The default recipe\n\n"
        "The AUC is that of the axis `x` for oestrogen receptor (ER) status, in each cohort whether or not it trained "
        "the atlas. The slope compares `x` without a random 30% of the genes to `x` with all.\n"
    )
    rows = []
    for names in TRAININGS:
        for panel in ("published", None):
            figures, fit = mixing_and_er(names, panel)
            slopes = fit.missing_genes.query("axis == 'x' and share == 0.3 and removed == 'at random'")["slope"]
            rows.append((title(names), panel or "own", *figures, f"{slopes.mean():.2f}"))
    table(("Cohorts", "Panel", "Mean LISI", *(f"AUC, {name}" for name in WITH_ER), "Slope"), *rows)
    return {"Lowest AUC of an atlas's first axis for ER status": min(area for row in rows for area in row[3:6])}


def simulations() -> Claims:
    rng, counts = np.random.default_rng(0), cohort("TCGA")
    thinned = np.arange(len(counts.samples)) % 2 == 0
    halved = replace(counts, values=rng.binomial(counts.values.astype(int), np.where(thinned, 0.5, 1)[:, None]) * 1.0)
    shifts = []
    for kernel in ("poisson", "gaussian"):
        before, after = (emtscope.score_pathways(data, SETS, kernel=kernel).table for data in (counts, halved))
        change = (after - before) / before.std()
        shifts.append((change[thinned].mean() - change[~thinned].mean()).abs().median())
    print(
        "## Depth and false findings\n\n"
        f"Discarding half the reads of every second TCGA sample moves their GSVA scores by a median {shifts[0]:.2f} SD "
        f"under the Poisson kernel, and {shifts[1]:.2f} SD under the Gaussian one.\n"
    )
    data = half("SCAN-B", 1)
    placement = emtscope.place_in_atlas(data, emtscope.fit_atlas(half("SCAN-B", 0)), sets=SETS)
    points, scores = placement.coordinates[["x", "y"]].to_numpy(), placement.pathways.uncalibrated
    tests = []
    for _ in range(SPLITS):
        groups = pd.Series(points[:, 0] + rng.normal(0, 2 * points[:, 0].std(), len(points)) > 0, dtype="category")
        tests.append(
            compare_close_pairs(points, groups, scores, np.full(scores.shape, -1), placement.radius / 2).pathways
        )
    false = f"{np.mean([(test['p'] < 0.05).mean() for test in tests]):.1%}"
    print(
        f"In {SPLITS} random splits of 200 SCAN-B samples that depend on `x` alone, close pairs gave p < 0.05 for "
        f"{false} of the pathways, and any q < 0.05 in "
        f"{np.mean([(test['q'] < 0.05).any() for test in tests]):.0%} of the splits."
    )
    return {
        "Shift of GSVA scores at half the depth, in standard deviations": f"{shifts[1]:.2f}",
        "The same with the Poisson kernel, which is not the default": f"{shifts[0]:.2f}",
        "Close pairs of samples give p < 0.05 where nothing differs": false,
    }


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    with redirect_stdout(io.StringIO()) as details:
        claims = against_references() | default_recipe() | simulations()
    print("# Pathways and the atlas\n")
    table(("Claim", "Result"), *claims.items())
    print("The sets are Hallmark 7.0 and SET ER/PR, and the cohorts SCAN-B, TCGA-BRCA, GSE3143 and GSE31448.\n")
    print(details.getvalue())
