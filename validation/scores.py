"""Scores and survival statistics beside independent answers, and how often calls and units are right."""

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from page import table_of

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
VERDICTS = ["right", "undecided", "wrong"]
Claims = list[tuple[str, str]]
Gaps = Iterator[tuple[str, str, np.ndarray]]


def by_gene(path: Path) -> pd.DataFrame:
    data = emtscope.read_expression(path)
    return pd.DataFrame(data.X.T, data.var["gene"], data.obs_names).drop("", errors="ignore").groupby(level=0).max()


def verdict(table: pd.DataFrame, biased: bool) -> str:
    units = read_values(table, {}).facts.units
    return "undecided" if units == "unknown" else "right" if (units in LENGTH_BIASED) == biased else "wrong"


def units(data: Path) -> tuple[Claims, str]:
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
    rows, cohorts, samples = [], Counter(), Counter()
    for name, (tables, biased) in forms.items():
        alone = [
            t.iloc[:, [i]] for t in tables for i in np.unique(np.linspace(0, t.shape[1] - 1, SAMPLES_ALONE, dtype=int))
        ]
        tallies = [Counter(verdict(table, biased) for table in group) for group in (tables, alone)]
        rows.append((name, *(tally[one] for tally in tallies for one in VERDICTS)))
        cohorts, samples = cohorts + tallies[0], samples + tallies[1]
    claims = [
        ("Tables whose units are detected correctly", f"{cohorts['right']} of {cohorts.total()}"),
        ("Single samples whose units are detected wrongly", f"{samples['wrong']} of {samples.total()}"),
    ]
    header = " | ".join(["Values", *(f"{what} {one}" for what in ("Cohorts", "Single samples") for one in VERDICTS)])
    return claims, (
        "Detection is right if it tells whether the values need the correction for gene length. It was tried on whole "
        f"cohorts, and on up to {SAMPLES_ALONE} samples of each taken alone. The counts are {len(COUNTS)} public data "
        "sets, and the rows of CPM are made from them. The thresholds were set on these same data, so expect somewhat "
        f"less on others.\n\n{table_of(header, rows)}"
    )


def calls(data: Path) -> tuple[Claims, str]:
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
    labelled = stored["nci60_label"].notna() & stored.index.get_level_values("set").str.startswith("nci60")
    right = (ours["call"] == stored["nci60_label"])[labelled]
    platform, label = right.index.get_level_values(0), stored["nci60_label"][labelled]
    subsets = {"On HG-U133A arrays": platform == "nci60_u133a", "On RNA-seq": platform == "nci60_rnaseq"}
    subsets |= {f"Labelled {one}": label == one for one in ("E", "E/M", "M")}
    subsets |= {f"Call is {one}": ours["firmness"][labelled] == one for one in ("firm", "moderate", "borderline")}
    rows = [(name, chosen.sum(), right[chosen].sum()) for name, chosen in subsets.items()]
    claims = [
        (f"mu's calls that match the label, in {what} on two platforms", f"{hits.sum()} of {len(hits)}")
        for what, hits in (("its NCI-60 training lines", right), ("the hybrid lines among them", right[label == "E/M"]))
    ]
    return claims, (
        "The NCI-60 cell lines were scored with the default calibration, on arrays and on RNA-seq. These figures are "
        "optimistic, because the model and the calibration were both fitted on these lines. The classes are "
        "model-labelled: the original table is not available, so they were inferred from the authors' coefficients.\n\n"
        f"{table_of('Profiles | Number | Calls that match the label', rows)}\n"
        "The package holds a summary of the NCI-60 ranks on which the calibration rests, and not the whole table. In "
        f"{len(files)} data sets, {same} of {len(stored)} calls are the same as those calculated from the whole table. "
        f"mu moves by at most {apart.drop('breast_lines').max():.3f}, so a borderline call could still change. In the "
        f"one set of read counts it moves by up to {apart['breast_lines'].max():.3f}, because the calculation from the "
        "whole table corrected only the three predictors for gene length.\n"
    )


def score_gaps(data: Path) -> Gaps:
    def stored(name: str) -> pd.DataFrame:
        return pd.read_csv(data / name, sep="\t", index_col=0).rename(index=str)

    def scored(name: str, calibration: str, **options: bool) -> pd.DataFrame:
        return emtscope.score(emtscope.read_expression(data / name, **options), calibration=calibration).table

    ours, theirs = scored("emt-metric/NCI60_MLR_reference.csv", "none"), stored("emt-metric/nci60_labels_expected.tsv")
    yield "mu of the 59 training lines, uncalibrated", "George et al.'s coefficients", ours["mu"] - theirs["mu"]
    lists = ["gs76", "ks_tumour", "ks_cell_line"]
    for name, file in (("NCI-60", "emt-metric/nci60_u133a_gcrma.tsv.gz"), ("GSE17708", ARRAYS[0])):
        ours = scored(file, "none", keep_ids=True)
        theirs = stored(f"emt-metric/{'nci60_u133a' if name == 'NCI-60' else 'gse17708'}_expected.tsv")
        yield f"76GS and KS of {name}, with `--keep-ids`", "The separate calculation", ours[lists] - theirs[lists]
    offset = scored(ARRAYS[0], "offset")["mu"] - theirs["mu_proxy_offset"]
    yield "mu of GSE17708, with `--calibration offset`", "The separate calculation", offset


def rma_gaps(data: Path) -> Gaps:
    arrays = data / "colorectal" / "affy_test3"
    ours = emtscope.read_expression(
        [arrays / f"test3_{i}_text.CEL.gz" for i in (1, 2)], cdf=arrays / "Test3_text.CDF.gz"
    )
    theirs = pd.read_csv(data / "colorectal/expected/rma_test3.tsv", sep="\t", index_col=0).rename(index=str)
    gaps = ours[:, theirs.index].X.T - theirs[["quantile_1", "quantile_2"]]
    yield f"RMA of {len(theirs)} probe sets on Affymetrix's Test3 chip", "Bioconductor's affy 1.76", gaps


def survival_gaps(data: Path) -> Gaps:
    stored, in_r = json.loads((data / "clinical/expected_survival.json").read_text()), "R's survival 3.5-3"

    def survival(file: str, **options: object) -> object:
        return emtscope.survival(emtscope.read_clinical(data / "clinical" / file), **options)

    curves = survival("surv_colon.tsv", time="time", event="status", group="rx").curves
    heights = [
        km["survival"].to_numpy()[np.searchsorted(km["time"], theirs["times"], side="right") - 1] - theirs["surv"]
        for name, theirs in stored["km"]["colon_by_rx"].items()
        for km in [curves.km[curves.km["group"] == name]]
    ]
    yield "Kaplan-Meier curves of the trial `colon`", in_r, np.concatenate(heights)
    yield "Their log-rank statistic", in_r, curves.logrank["chisq"][0] - stored["logrank"]["colon_rx"]["chisq"]
    for case, name in {
        "colon_factors": "`colon`, with factors",
        "colon_ties_efron": "`colon`, with many ties (Efron)",
        "colon_ties_breslow": "`colon`, with many ties (Breslow)",
        "gbsg": "`gbsg`",
        "pbc": "`pbc`",
    }.items():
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
        yield f"Cox model of {name}", in_r, np.concatenate(gaps)
    areas = survival("roc_asah.tsv", event="poor", roc=list(stored["roc"])).roc.auc[["auc", "lower", "upper"]]
    yield (
        "ROC areas and their confidence limits, in `aSAH`",
        "R's pROC 1.18.0",
        areas - np.array([list(one.values())[:3] for one in stored["roc"].values()]),
    )


def main() -> None:
    folder = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data"))
    claims, rows = [], []
    for claim, compared in {
        "mu, 76GS and KS: largest difference from their published definitions": score_gaps,
        "RMA: largest difference from Bioconductor's affy": rma_gaps,
        "Survival and ROC statistics: largest difference from R": survival_gaps,
    }.items():
        found = [(*names, np.nanmax(np.abs(np.asarray(gaps, dtype=float)))) for *names, gaps in compared(folder)]
        claims.append((claim, f"{max(gap for *_, gap in found):.0e}"))
        rows += [(*names, f"{gap:.0e}") for *names, gap in found]
    (of_calls, on_calls), (of_units, on_units) = calls(folder), units(folder)
    print(f"""# Scores and survival

{table_of("Claim | Result", claims + of_calls + of_units)}
**The cohort results of George et al. 2017 are not reproduced**, because the paper's per-sample scores and the means of
its normalizer genes are not available.

## Agreement with other programs

{table_of("What | Compared with | Largest difference", rows)}
The *separate calculation* is a Python calculation from the papers' definitions, made for this project apart from the
package; its answers are stored with the reference data. For 76GS and KS it agrees within 1e-9 with the R functions of
`priyanka8993/EMT_score_calculation` on GitHub (commit 9b76c4d0), when genes are matched by the spellings that those
functions use. For the offset it takes the same stand-in means as emtscope, so that row checks only the arithmetic.

The patients are the data sets of those names in R's packages. Of each Cox model, the coefficients, standard errors,
p-values of `cox.zph` and C-index are compared.

## Calls

{on_calls}
## Units

{on_units}""")


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
