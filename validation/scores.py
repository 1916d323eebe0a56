"""Scores and survival statistics beside independent answers, and how often calls and units are right."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.cohort.load import read_values
from emtscope.cohort.model import LENGTH_BIASED

COUNTS = [
    "colorectal/tcga_coad_counts.tsv.gz",
    "colorectal/gse50760_counts.tsv.gz",
    "breast/tcga_brca_counts.tsv.gz",
    "calibration/breast_lines_counts.tsv.gz",
    "formats/geo/GSE104836_raw_counts_GRCh38.p13_NCBI.tsv.gz",
    "formats/tables/SRP029880.raw_counts.tsv",
    "formats/tables/mouse_count_table.txt.gz",
]
CORRECTED = [
    "calibration/hpa_cell_lines_tpm.tsv.gz",
    "calibration/tcga_type_medians.tsv.gz",
    "calibration/nci60_rnaseq_log2fpkm.tsv.gz",
    "breast/scanb_log2fpkm.tsv.gz",
]
ARRAYS = [
    "emt-metric/gse17708_log10.tsv.gz",
    "breast/gse3143_log2.tsv.gz",
    "breast/gse31448_log2.tsv.gz",
    "colorectal/gse24549_log2.tsv.gz",
]
SAMPLES_ALONE = 15


def by_gene(path: Path) -> pd.DataFrame:
    data = emtscope.read_expression(path)
    return pd.DataFrame(data.X.T, data.var["gene"], data.obs_names).drop("", errors="ignore").groupby(level=0).max()


def verdict(table: pd.DataFrame, biased: bool) -> str:
    units = read_values(table, {}).facts.units
    return "undecided" if units == "unknown" else "right" if (units in LENGTH_BIASED) == biased else "wrong"


def units(data: Path) -> None:
    counts = [by_gene(data / file) for file in COUNTS]
    cpm = [table / table.sum() * 1e6 for table in counts]
    lengths = pd.read_csv(data / "colorectal/tcga_coad_genes.tsv.gz", sep="\t", index_col=0)["length"]
    rates = [table.div(lengths, axis=0).dropna() for table in counts]
    forms = {
        "Counts": (counts, True),
        "CPM": (cpm, True),
        "log2(CPM + 1), 2 decimals": ([np.log2(table + 1).round(2) for table in cpm], True),
        "CPM, 1 decimal": ([table.round(1) for table in cpm], True),
        "TPM made from those counts": ([table / table.sum() * 1e6 for table in rates], False),
        "Published TPM and FPKM": ([by_gene(data / file) for file in CORRECTED], False),
        "Arrays by gene symbol": ([by_gene(data / file) for file in ARRAYS], False),
    }
    print(
        "\n## Units\n\nWhether values need the length correction, for whole cohorts and for up to 15 samples of each "
        "taken alone. The counts are seven public data sets, and the CPM rows are made from them. The thresholds were "
        "set on these same data, so expect somewhat less on others.\n"
    )
    print("| Values | Cohorts: right / undecided / wrong | Samples alone |\n|---|---|---|")
    for name, (tables, biased) in forms.items():
        alone = [
            t.iloc[:, [i]] for t in tables for i in np.unique(np.linspace(0, t.shape[1] - 1, SAMPLES_ALONE, dtype=int))
        ]
        tallies = [Counter(verdict(table, biased) for table in group) for group in (tables, alone)]
        print(f"| {name} |", " | ".join(f"{t['right']} / {t['undecided']} / {t['wrong']}" for t in tallies), "|")


def calls(data: Path) -> None:
    stored = pd.read_csv(data / "calibration/expected.tsv.gz", sep="\t", index_col=["set", "sample"])
    files = {
        "nci60_u133a": "emt-metric/nci60_u133a_gcrma.tsv.gz",
        "nci60_rnaseq": CORRECTED[2],
        "hpa_cell_lines": CORRECTED[0],
        "tcga_type_medians": CORRECTED[1],
        "breast_lines": COUNTS[3],
        "gse17708": ARRAYS[0],
    }
    ours = pd.concat(
        {name: emtscope.score(emtscope.read_expression(data / file)).table for name, file in files.items()}
    ).loc[stored.index]
    same, apart = (ours["call"] == stored["call"]).sum(), (ours["mu"] - stored["mu"]).abs()
    print(
        "\n## Calls\n\nThe package holds a summary of the rank calibration's reference, not the whole table. On six "
        f"data sets that keeps {same} of the whole table's {len(stored)} calls, and moves mu by at most "
        f"{apart.drop('breast_lines').max():.3f}, so a borderline call can still change. For the set of counts the gap "
        f"is {apart['breast_lines'].max():.3f}, as the reference corrected only the three predictors for length.\n"
    )
    labelled = stored["nci60_label"].notna() & stored.index.get_level_values("set").str.startswith("nci60")
    right = (ours["call"] == stored["nci60_label"])[labelled]
    print("| NCI-60 lines whose call matches their label | |\n|---|---|")
    for name, by, levels in [
        ("On HG-U133A; on RNA-seq", right.index.get_level_values(0), ["nci60_u133a", "nci60_rnaseq"]),
        ("Labelled E; E/M; M", stored["nci60_label"][labelled], ["E", "E/M", "M"]),
        ("Firm; moderate; borderline calls", ours["firmness"][labelled], ["firm", "moderate", "borderline"]),
    ]:
        print(f"| {name} | {'; '.join(f'{right[by == one].sum()} of {sum(by == one)}' for one in levels)} |")
    print(
        "\nThese figures are optimistic, as the model and the calibration were both fitted on these lines. The labels "
        "are model-labelled: they were inferred from the authors' coefficients, the original table being unavailable."
    )


def score_gaps(data: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    def stored(name: str) -> pd.DataFrame:
        return pd.read_csv(data / name, sep="\t", index_col=0).rename(index=str)

    def scored(name: str, calibration: str, **options: bool) -> pd.DataFrame:
        return emtscope.score(emtscope.read_expression(data / name, **options), calibration=calibration).table

    ours, theirs = scored("emt-metric/NCI60_MLR_reference.csv", "none"), stored("emt-metric/nci60_labels_expected.tsv")
    yield "mu of the 59 training lines, uncalibrated", "The authors' coefficients", ours["mu"] - theirs["mu"]
    lists, independent = ["gs76", "ks_tumour", "ks_cell_line"], "An independent calculation"
    for name, file in (("nci60_u133a", "emt-metric/nci60_u133a_gcrma.tsv.gz"), ("gse17708", ARRAYS[0])):
        ours, theirs = scored(file, "none", keep_ids=True), stored(f"emt-metric/{name}_expected.tsv")
        yield (
            f"76GS and KS on {name.upper()}, with `--keep-ids`",
            f"{independent}, checked against the published R functions",
            ours[lists] - theirs[lists],
        )
    yield (
        "mu under the offset, on GSE17708",
        f"{independent} with the same stand-in means",
        scored(ARRAYS[0], "offset")["mu"] - theirs["mu_proxy_offset"],
    )
    arrays = data / "colorectal" / "affy_test3"
    ours = emtscope.read_expression(
        [arrays / f"test3_{i}_text.CEL.gz" for i in (1, 2)], cdf=arrays / "Test3_text.CDF.gz"
    )
    theirs = stored("colorectal/expected/rma_test3.tsv")[["quantile_1", "quantile_2"]]
    yield "RMA of 345 probe sets", "affy 1.76", ours[:, theirs.index].X.T - theirs


def survival_gaps(data: Path) -> Iterator[tuple[str, str, np.ndarray]]:
    stored, in_r = json.loads((data / "clinical/expected_survival.json").read_text()), "R 4.2.2, survival 3.5-3"

    def survival(file: str, **options: object) -> object:
        return emtscope.survival(emtscope.read_clinical(data / "clinical" / file), **options)

    curves = survival("surv_colon.tsv", time="time", event="status", group="rx").curves
    heights = [
        km["survival"].to_numpy()[np.searchsorted(km["time"], theirs["times"], side="right") - 1] - theirs["surv"]
        for name, theirs in stored["km"]["colon_by_rx"].items()
        for km in [curves.km[curves.km["group"] == name]]
    ]
    yield "Kaplan-Meier curves of the colon trial", in_r, np.concatenate(heights)
    yield "Their log-rank statistic", in_r, curves.logrank["chisq"][0] - stored["logrank"]["colon_rx"]["chisq"]
    for case in ("colon_factors", "colon_ties_efron", "colon_ties_breslow", "gbsg", "pbc"):
        theirs = stored["cox"][case]
        response, terms = theirs["formula"].split("~")
        columns = {"time": response[5:].split(",")[0], "event": "status", "covariates": terms.split("+")}
        cox = survival(theirs["data"], **columns, ties=theirs["ties"]).cox
        gaps = [
            cox.terms["coef"] - theirs["coef"],
            cox.terms["se"] - theirs["se"],
            cox.proportional_hazards["p"] - theirs["zph_km"]["p"],
            [cox.summary["concordance"] - theirs["concordance"]],
        ]
        yield (
            f"Cox coefficients, errors, `cox.zph` and concordance: {case.replace('_', ' ')}",
            in_r,
            np.concatenate(gaps),
        )
    areas = survival("roc_asah.tsv", event="poor", roc=list(stored["roc"])).roc.auc[["auc", "lower", "upper"]]
    yield (
        "ROC areas and their limits",
        "pROC 1.18.0",
        areas - np.array([list(one.values())[:3] for one in stored["roc"].values()]),
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    folder = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
    print("# Scores and survival\n\n| What | Against | Largest gap |\n|---|---|---|")
    for what, against, gaps in chain(score_gaps(folder), survival_gaps(folder)):
        print(f"| {what} | {against} | {np.nanmax(np.abs(np.asarray(gaps, dtype=float))):.0e} |")
    print(
        "\n**The cohort results of George et al. 2017 are not reproduced**, since its per-sample scores and its "
        "normalizers' means are not available."
    )
    calls(folder)
    units(folder)
