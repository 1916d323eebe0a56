"""The labels of an atlas, on held-out tumours, on platforms that it has not seen, and on other tissues."""

import os
import sys
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from pathways import SETS, table

import emtscope
from emtscope.atlas.placing import tissue
from emtscope.cohort.load import read_values
from emtscope.cohort.model import Cohort

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from refit_breast_atlas import FILES, LABELS, breast_atlas, read

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
FOLDS = 5
GUT = "COAD READ STAD ESCA"
# The file, a pattern of the samples' names, and the cancer types of that tissue.
OTHERS = {
    "Colon, RNA-seq (TCGA-COAD)": ("colorectal/tcga_coad_counts.tsv.gz", "", GUT),
    "Colon, exon arrays (GSE24549)": ("colorectal/gse24549_log2.tsv.gz", "", GUT),
    "Colon and liver metastases, RNA-seq (GSE50760)": ("colorectal/gse50760_counts.tsv.gz", "", GUT),
    "Liver, arrays (GSE14520)": ("formats/geo/GSE14520-GPL571_series_matrix.txt.gz", "", "LIHC CHOL"),
    "Pancreas, RNA-seq (Moffitt et al. 2015)": ("cancer-cells/pancreas_moffitt_human.tsv.gz", "PDAC-", "PAAD"),
    "Ovary, microdissected, arrays (GSE9899)": ("cancer-cells/lcm_ovary_gse9899.tsv.gz", "", "OV UCEC UCS"),
    "Cell lines of eight other tissues, arrays (NCI-60)": ("emt-metric/nci60_u133a_gcrma.tsv.gz", "(?!BR:)", ""),
}
COLON = list(OTHERS)[:2]
Claims = dict[str, str]


@cache
def cohort(name: str) -> Cohort:
    if name in FILES:
        return read(DATA, name)
    file, pattern, _ = OTHERS[name]
    whole = read_values(DATA / file, {"platform": DATA / "genes" / "hg_u133_probes.tsv.gz"} if "GPL" in file else {})
    return whole.select(whole.samples.index.str.match(pattern))


def percent(share: float) -> str:
    return "" if np.isnan(share) else f"{share:.1%}"


def labelled(placement: emtscope.Placement) -> float:
    return placement.calls["sample"].nunique() / len(placement.status)


def right(calls: pd.DataFrame, name: str, label: str) -> pd.Series:
    """Tell, by true value, whether each tumour that has the label was given it. No call counts as wrong."""
    truth = cohort(name).samples.get(label, pd.Series()).dropna()
    given = calls[calls["label"] == label].set_index("sample")["value"].reindex(truth.index)
    return pd.Series((given == truth).to_numpy(), truth.to_numpy())


def held_out() -> tuple[Claims, list[tuple], list[tuple]]:
    scanb, rows, summary, claims = cohort("SCAN-B"), [], [], {}
    fold = np.random.default_rng(0).permutation(len(scanb.samples)) % FOLDS
    for title, others in (("All four cohorts", list(FILES)[1:]), ("SCAN-B alone", [])):
        placed = []
        for number in range(FOLDS):
            cohorts = {"SCAN-B": scanb.select(fold != number), **{name: cohort(name) for name in others}}
            atlas = breast_atlas(cohorts) if others else emtscope.fit_atlas(cohorts)
            placed.append(emtscope.place_in_atlas(scanb.select(fold == number), atlas, sets=SETS))
        calls, lowest = pd.concat(one.calls for one in placed), 1.0
        for label in LABELS:
            own, correct = calls[calls["label"] == label], right(calls, "SCAN-B", label)
            balanced = correct.groupby(level=0).mean().mean() if len(own) else np.nan
            shares = correct.mean() if len(own) else np.nan, balanced, own["balanced_accuracy"].mean()
            rows.append((title, label, len(own), *map(percent, shares)))
            lowest = np.fmin(lowest, balanced)
        familiar = np.mean([(one.status["verdict"] == "familiar").mean() for one in placed])
        within = pd.concat(one.pathways.neighbourhood["call"] for one in placed).dropna() == "within"
        summary.append((title, percent(familiar), percent(within.mean())))
        claims = claims or {
            "Held-out SCAN-B tumours whose PAM50 subtype is right": percent(right(calls, "SCAN-B", "pam50").mean()),
            "Lowest balanced accuracy, on those tumours, of a label that was given": percent(lowest),
            "Those tumours given a HER2 status, which the atlas cannot predict": str((calls["label"] == "her2").sum()),
        }
    return claims, rows, summary


def new_platforms(built_in: emtscope.Atlas) -> tuple[list[tuple], pd.DataFrame]:
    rows, errors = [], {}
    for name in FILES:
        atlas = breast_atlas({other: cohort(other) for other in FILES if other != name})
        placement = emtscope.place_in_atlas(cohort(name), atlas)
        colon = [labelled(emtscope.place_in_atlas(cohort(other), atlas)) for other in COLON]
        accuracies = [right(placement.calls, name, label).mean() for label in ("pam50", "er")]
        rows.append((name, labelled(placement), *accuracies, *colon))
        exact = emtscope.place_in_atlas(cohort(name), built_in).percentiles.query("calibrated")
        both = placement.percentiles.merge(exact, on=["sample", "name"])
        errors[name] = (both["percentile_x"] - both["percentile_y"]).abs().groupby(both["name"], sort=False).median()
    return rows, pd.DataFrame(errors)


def without_lists(data: Cohort, atlas: emtscope.Atlas, types: str) -> float:
    """Give the share of samples that get labels if the check of tissue has never heard of these cancer types."""
    genes = tissue.tissue_genes()
    kept = {side: genes[side].str.replace("|".join(types.split()), "", regex=True) for side in ("high", "low")}
    with patch.object(tissue, "tissue_genes", lambda: genes.assign(**kept)):
        return labelled(emtscope.place_in_atlas(data, atlas))


def other_tissues(atlas: emtscope.Atlas) -> list[tuple]:
    rows = []
    for name, (*_, types) in OTHERS.items():
        data = cohort(name)
        unknown = without_lists(data, atlas, types) if types else np.nan
        rows.append((name, len(data.samples), labelled(emtscope.place_in_atlas(data, atlas)), unknown))
    medians = read_values(DATA / "calibration" / "tcga_type_medians.tsv.gz", {})
    types = medians.samples.index
    unknown = np.mean([without_lists(medians.select(types == one), atlas, one) for one in types.drop("BRCA")])
    known = labelled(emtscope.place_in_atlas(medians.select(types != "BRCA"), atlas))
    return [*rows, ("The median profile of each other TCGA cancer type", len(types) - 1, known, unknown)]


def not_tumours(atlas: emtscope.Atlas) -> list[tuple]:
    lines = read_values(DATA / "emt-metric" / "nci60_u133a_gcrma.tsv.gz", {})
    male = read_values(DATA / "formats" / "tables" / "brca_male.csv.gz", {})
    # The patient's second column is his normal tissue.
    is_fat = np.arange(len(male.samples)) == np.flatnonzero(male.samples.index.str.startswith("TCGA-BH-A0DD"))[1]
    fat, tumours = male.select(is_fat), male.select(~is_fat)
    parts = [part.values / part.values.sum(axis=1, keepdims=True) * 5e7 for part in (fat, tumours)]
    sets = {
        "Breast cell lines, RNA-seq (Marcotte et al. 2016)": read_values(
            DATA / "cancer-cells" / "breast_lines_marcotte.tsv.gz", {}
        ),
        "Breast cell lines, arrays (NCI-60)": lines.select(lines.samples.index.str.startswith("BR:")),
        "Breast xenografts (Gao et al. 2015)": read_values(DATA / "cancer-cells" / "pdx_brca.tsv.gz", {}),
        "Fatty normal breast of a man (TCGA)": fat,
        **{
            f"Breast tumours of men (TCGA), with {share:.0%} of their reads from that fat": replace(
                tumours, values=np.round(share * parts[0] + (1 - share) * parts[1])
            )
            for share in (0.4, 0.2, 0.1, 0)
        },
    }
    return [(name, len(data.samples), labelled(emtscope.place_in_atlas(data, atlas))) for name, data in sets.items()]


def main() -> None:
    built_in = emtscope.read_atlas("breast")
    claims, by_label, summary = held_out()
    (platforms, errors), tissues = new_platforms(built_in), other_tissues(built_in)
    others = not_tumours(built_in)
    claims |= {
        "Breast tumours of a platform left out of the fit that get labels, at least": percent(
            min(row[1] for row in platforms)
        ),
        "Colon samples that get breast labels, RNA-seq": percent(tissues[0][2]),
        "Colon samples that get breast labels, arrays": percent(tissues[1][2]),
        "Breast cell lines that get labels, RNA-seq": percent(others[0][2]),
        "Median error of a percentile on a platform left out, in points": f"{np.nanmedian(errors):.0f}",
    }
    print("# The breast atlas and its labels\n")
    table(("Claim", "Result"), *claims.items())
    print(
        "The cohorts are SCAN-B, TCGA-BRCA, GSE3143 and GSE31448. The number of voters, their weighting and the limits "
        "of the checks of a sample were chosen with these data in view, so expect somewhat less on others. A tumour "
        "without a call counts as wrong. Balanced accuracy is the mean, over a label's values, of the share found.\n\n"
        "## Held-out tumours\n\n"
        f"The atlas was fitted {FOLDS} times, each time without a fifth of SCAN-B's 400 tumours, which were then "
        "placed. The stated accuracy is that of the atlas's own cross-validation, over all its cohorts.\n"
    )
    table(("Atlas", "Label", "Tumours called", "Right", "Balanced accuracy", "Stated balanced accuracy"), *by_label)
    table(("Atlas", "Tumours found familiar", "Hallmark scores within the neighbours' 95% interval"), *summary)
    print("## A platform left out\n\nThe atlas was fitted to three cohorts, and the fourth was placed.\n")
    table(
        ("Left out", "Gets labels", "PAM50 right", "ER right", "Colon RNA-seq gets labels", "Colon arrays get labels"),
        *((name, *map(percent, shares)) for name, *shares in platforms),
    )
    print(
        "Percentiles travel poorly, and are therefore marked as approximate on such a platform. The table gives their "
        "median distance, in points, from the percentile in the tumour's own cohort. Part of it is real, since the "
        "TCGA-BRCA and GSE31448 tumours were drawn to balance ER or HER2.\n"
    )
    table(("Gene or score", *errors), *errors.map("{:.0f}".format, na_action="ignore").fillna("").itertuples())
    print(
        "## Other tissues\n\n"
        "The share of samples that get labels from the built-in atlas. The check of tissue uses gene lists fitted to "
        "the last row's profiles, so the last column removes the lists of the tissue that is placed. For colon those "
        "are colon, rectum, stomach and oesophagus. Half of the ovarian samples are stroma without cancer cells. Cell "
        "lines are also recognised by their lack of stroma.\n"
    )
    table(
        ("Samples", "Number", "Get labels", "Get labels if their tissue is not listed"),
        *((name, n, *map(percent, shares)) for name, n, *shares in tissues),
    )
    print(
        "## Breast samples that are not tumours\n\n"
        "The samples were placed without any word of what they are. The check of fat rests on this one normal sample; "
        "no normal tissue that is rich in epithelium was tried.\n"
    )
    table(("Samples", "Number", "Get labels"), *((name, n, percent(share)) for name, n, share in others))


if __name__ == "__main__":
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    main()
