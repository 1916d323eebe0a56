"""Set ``compare`` and ``subtype`` beside R's answers, and measure their errors on random groups."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from page import table_of

import emtscope
from emtscope.contrast.compare import Comparison
from emtscope.contrast.enrichment import enrich
from emtscope.contrast.expression import edger
from emtscope.stats.multiple import benjamini_hochberg
from emtscope.subtypes.centroids import SUBTYPES

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
FOLDER, HALLMARK = DATA / "colorectal", DATA / "gene-sets" / "h.all.v7.0.symbols.gmt"
LIMMA = Path(__file__).parents[1] / "tests" / "fixtures" / "limma"
EMT = "HALLMARK_EPITHELIAL_MESENCHYMAL_TRANSITION"
SHUFFLES, DRAWS = 12, 25

Rows = Iterator[tuple[object, ...]]


def read(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, sep="\t", index_col=0)


def expected(name: str) -> pd.DataFrame:
    return read(next((FOLDER / "expected").glob(f"{name}.tsv*")))


def found(table: pd.DataFrame, column: str = "q") -> int:
    return int((table[column] < 0.05).sum())


def log10_gap(ours: pd.Series, theirs: pd.Series) -> str:
    return f"{np.abs(np.log10(ours / theirs)).max(skipna=False):.1e}"


def of_limma() -> Rows:
    answers, samples = read(LIMMA / "answers.tsv").query("model == 'paired'"), read(LIMMA / "samples.tsv")
    for method in ("limma", "limma-trend", "voom"):
        values, units = (
            (read(LIMMA / "counts.tsv"), "counts") if method == "voom" else (read(LIMMA / "logged.tsv"), "array")
        )
        result = emtscope.compare(
            values, samples, group="arm", paired="pair", covariates="quality", method=method, units=units
        )
        gap = log10_gap(result.genes.set_index("gene")["p"], answers.loc[method].set_index("gene")["p"])
        yield f"{method}, simulated pairs with a covariate: largest gap in log10 p", "limma 3.54", gap


def of_edger(stage2: Comparison) -> Rows:
    if not edger.installed():
        yield "edgeR", "", "not measured: the extra is not installed"
        return
    cohort = emtscope.read_expression(FOLDER / "gse50760_counts.tsv.gz", clinical=FOLDER / "gse50760_samples.tsv")
    primary = emtscope.compare(cohort, group="tissue", contrast=["primary", "normal"], method="edger")
    for label, name, result in (("TCGA", "tcga_stage2", stage2), ("GSE50760", "gse50760", primary)):
        ours, theirs = result.genes.set_index("feature"), expected(f"edger_{name}")["ql_p"]
        theirs_found = (benjamini_hochberg(theirs.to_numpy()) < 0.05).sum()
        yield f"edgeR, {label}: genes tested", f"{len(theirs):,}", f"{len(ours):,}"
        yield f"edgeR, {label}: genes at q < 0.05", f"{theirs_found:,}", f"{found(ours):,}"
        yield f"edgeR, {label}: largest gap in log10 p", "edgeR 3.40", log10_gap(ours["p"], theirs)


def of_sets_and_dna(stage2: Comparison) -> Rows:
    top = enrich(expected("gsea_ranking")["log2fc"], HALLMARK).table.iloc[0]
    yield "GSEA on ratios of mean FPKM: top set", "EMT (GSEApy)", top["set"].replace(EMT, "EMT")
    yield "GSEA on ratios of mean FPKM: its enrichment score", "0.8349", f"{top['es']:.4f}"
    top = stage2.gsea.table.iloc[0]
    yield "GSEA on the model's fold changes: top set", "EMT (Wang et al. 2020)", top["set"].replace(EMT, "EMT")
    for label, result, key, name in (
        ("Mutated genes", stage2.mutations, "gene", "mutation_fisher"),
        ("Copy-number peaks", stage2.copy_number, "feature", "cnv_fisher"),
    ):
        ours, theirs = result.table.set_index(key), expected(name)
        same = (ours["case"].eq(theirs["high"]) & ours["baseline"].eq(theirs["low"])).sum()
        yield f"{label}: with the same counts", f"{len(theirs):,}", f"{same:,}"
        yield f"{label}: largest gap in log10 p", "`fisher.test`", log10_gap(ours["p"], theirs["p"])
        yield f"{label}: at p < 0.05", found(theirs, "p"), found(ours, "p")
        yield f"{label}: common enough to be tested", "", f"{ours['tested'].sum():,}"
        yield f"{label}: at q < 0.05", (benjamini_hochberg(theirs["p"].to_numpy()) < 0.05).sum(), found(ours)


def of_subtypes(tumours: AnnData) -> Rows:
    theirs, centroids = expected("cms_tcga").loc[tumours.obs_names], FOLDER / "cms_ssp_centroids.RData"
    labels = tumours.obs["cms_consortium"].loc[lambda label: label.isin(SUBTYPES)]
    for label, centre, prefix in (("uncentred", False, "ssp"), ("with --centre", True, "ssp_centred")):
        ours = emtscope.subtype(tumours, centroids=centroids, centre=centre).table
        same = (ours["cms"].astype(str) == theirs[f"{prefix}_call"].astype(str)).sum()
        yield f"CMS, {label}: the same call or abstention", len(theirs), same
        agreeing = (
            (calls[labels.index].astype(str) == labels).sum()
            for calls in (theirs[f"{prefix}_nearest"], ours["cms_nearest"])
        )
        yield f"CMS, {label}: nearest is the consortium's, of {len(labels)}", *agreeing
    yield (
        "The same for CMSclassifier's random forest",
        (theirs["rf_nearest"][labels.index] == labels).sum(),
        "not offered",
    )
    gap = np.abs(ours[["oncotype_like", "oncotype_like_b"]].to_numpy() - expected("oncotype_tcga").loc[ours.index])
    yield "Oncotype DX-like forms A and B: largest gap", "6 decimals", f"{gap.max(axis=None):.1e}"
    groups = emtscope.subtype(tumours, centroids=centroids, centre=False, group="risk", where="stage=2").groups
    low, high = groups.counts.query("column == 'cms_nearest' and subtype == 'CMS4'")["n"]
    p = groups.tests.query("column == 'cms_nearest' and subtype == 'CMS4'")["p"].item()
    yield "Nearest to CMS4, uncentred: tumours of high risk", 17, high
    yield "Nearest to CMS4, uncentred: tumours of low risk", 0, low
    yield "Nearest to CMS4, uncentred: Fisher's p", "2.6e-07", f"{p:.1e}"


def random_groups(stage2: AnnData, mutations: pd.DataFrame) -> Rows:
    rng, runs = np.random.default_rng(0), []
    for _ in range(SHUFFLES):
        # Fisher's p-values are coarse and depend on the groups' sizes, so those stay the same among the sequenced.
        sequenced = stage2.obs["patient"].isin(mutations.index)
        random = stage2.obs["risk"].groupby(sequenced).transform(rng.permutation).rename("random")
        result = emtscope.compare(stage2, random, group="random", method="voom", sets=HALLMARK, mutations=mutations)
        runs.append({
            "Genes (voom) at p < 0.05, %": round(100 * (result.genes["p"] < 0.05).mean(), 1),
            "Genes (voom) at q < 0.05": found(result.genes),
            "Cautions that the groups differ in stroma": int(result.stroma.differs),
            "Hallmark sets at q < 0.05 by GSEA alone": found(result.gsea.table),
            "Hallmark sets that are supported": result.gsea.table["supported"].sum(),
            "Mutated genes at p < 0.05": found(result.mutations.table, "p"),
            "Mutated genes at q < 0.05": found(result.mutations.table),
        })  # fmt: skip
    for name, values in pd.DataFrame(runs).items():
        yield name, f"{values.median():g}", f"{values.min():g} to {values.max():g}", (values > 0).sum()


def stored_reference(tumours: AnnData) -> Rows:
    def calls(data: object, **options: object) -> pd.DataFrame:
        return emtscope.subtype(data, centroids=FOLDER / "cms_ssp_centroids.tsv.gz", **options).table

    def agreeing(ours: pd.Series, theirs: pd.Series) -> str:
        both = ours.notna() & theirs[ours.index].isin(SUBTYPES)
        return f"{(ours.astype(str) == theirs[ours.index].astype(str))[both].sum()} of {both.sum()}"

    whole, labels = calls(tumours), tumours.obs["cms_consortium"]
    yield "TCGA: the nearest subtype is the consortium's", agreeing(whole["cms_nearest"], labels)
    yield "TCGA: the call is the consortium's", agreeing(whole["cms"], labels)
    unstable = tumours[tumours.obs["msi"] == "msi"].copy()
    found = (whole.loc[unstable.obs_names], calls(unstable), calls(unstable, centre=True))
    for how, table in zip(("in the cohort", "by themselves", "by themselves with `--centre`"), found, strict=True):
        yield f"CMS1 among its {len(unstable)} microsatellite-unstable tumours, {how}", (table["cms"] == "CMS1").sum()
    other = read(FOLDER / "gse50760_counts.tsv.gz")
    tissue = read(FOLDER / "gse50760_samples.tsv")["tissue"]
    for kind, label in (("primary", "primary tumours"), ("metastasis", "liver metastases")):
        own = other.loc[:, tissue.str.contains(kind)]
        yield (
            f"GSE50760's 18 {label}: the call is the nearest subtype under `--centre`",
            agreeing(calls(own)["cms"], calls(own, centre=True)["cms_nearest"]),
        )


def small_cohorts(tumours: AnnData) -> Rows:
    rng, labels = np.random.default_rng(0), tumours.obs["cms_consortium"]
    centroids = read(FOLDER / "cms_ssp_centroids.tsv.gz")
    for size in (5, 10, 20, 40):
        draws = [tumours[rng.choice(len(tumours), size, replace=False)].copy() for _ in range(DRAWS)]
        nearest = pd.concat(
            emtscope.subtype(draw, centroids=centroids, centre=True).table["cms_nearest"] for draw in draws
        )
        truth = labels[nearest.index].to_numpy()
        yield size, f"{(nearest.to_numpy() == truth)[np.isin(truth, SUBTYPES)].mean():.0%}"


def main() -> None:
    print("# Comparing groups, and colorectal subtypes\n")
    if not FOLDER.is_dir():
        print(table_of("Claim | Result", ((check, gap) for check, _, gap in of_limma())))
        print("The rest was not measured: set EMTSCOPE_REFERENCE_DATA.")
        return
    tumours = emtscope.read_expression(
        FOLDER / "tcga_coad_counts.tsv.gz",
        clinical=FOLDER / "tcga_coad_samples.tsv",
        gene_lengths=FOLDER / "tcga_coad_genes.tsv.gz",
        where="tissue=tumour",
    )
    tumours.obs["risk"] = expected("votes").loc["tcga_coad"].set_index("sample")["high_risk"].map({0: "low", 1: "high"})
    stage2, mutations = tumours[tumours.obs["stage"] == 2].copy(), read(FOLDER / "tcga_coad_snv.tsv.gz")
    peaks = FOLDER / "tcga_coad_gistic_peaks.tsv.gz"
    method = "edger" if edger.installed() else "voom"
    result = emtscope.compare(
        stage2, group="risk", method=method, sets=HALLMARK, mutations=mutations, copy_number=peaks
    )
    checks = [*of_limma(), *of_edger(result), *of_sets_and_dna(result), *of_subtypes(tumours)]
    shuffled, stored = list(random_groups(stage2, mutations)), list(stored_reference(tumours))

    def gap(*starts: str) -> str:
        gaps = [ours for check, _, ours in checks if check.startswith(starts) and check.endswith("gap in log10 p")]
        return max(gaps, key=float, default="not measured")

    with_any = {name: f"{shuffles} of {SHUFFLES}" for name, *_, shuffles in shuffled}
    claims = [
        ("limma and voom: largest gap to R's log10 p", gap("limma", "voom")),
        ("edgeR: largest gap to R's log10 p", gap("edgeR")),
        ("Mutations and copy number: largest gap to R's log10 p", gap("Mutated", "Copy")),
        ("Random groups with any gene at q < 0.05", with_any["Genes (voom) at q < 0.05"]),
        ("Random groups with any supported gene set", with_any["Hallmark sets that are supported"]),
        ("Random groups with any mutated gene at q < 0.05", with_any["Mutated genes at q < 0.05"]),
        ("Random groups said to differ in stroma", with_any["Cautions that the groups differ in stroma"]),
        ("Colorectal subtypes of TCGA that are the CMS consortium's", stored[0][1]),
    ]
    print(table_of("Claim | Result", claims))
    print(
        "TCGA-COAD's stage II tumours are split into {} of high and {} of low risk".format(*result.design.sizes),
        "by a re-derived gene-pair signature, so the groups are model-labelled. Wang et al. 2020 did not publish their "
        "pairs, so their own counts (22 gene sets, 210 mutated genes, 6 regions) cannot be reproduced. The references "
        "are R's edgeR, limma, `fisher.test` and CMSclassifier, and GSEApy, on the same groups.\n",
    )
    print(table_of("Check | Reference | emtscope", checks))
    print(
        f"With the same tumours' groups shuffled {SHUFFLES} times, everything found is false. A sound q-value finds",
        "something in about one shuffle of twenty; genes vary together, so it may then find many.\n",
    )
    print(table_of("Found | Median | Range | Shuffles with any", shuffled))
    print(
        "By default `subtype` centres on a stored mean of these same TCGA tumours, which used no labels. GSE50760 is",
        "another laboratory's and has no labels; it also informed the choice of how samples are scaled.\n",
    )
    print(table_of("With the stored reference | Tumours", stored))
    print(f"With `--centre`, on {DRAWS} random cohorts of each size:\n")
    print(table_of("Tumours | Nearest CMS is the consortium's", small_cohorts(tumours)))


if __name__ == "__main__":
    main()
