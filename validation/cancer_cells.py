"""Cancer-cell EMT on mixtures with a known truth and on real cohorts, beside published scores and regression on stroma.

The script fails if a requirement is missed, or if a flat or a random score would meet those on ranking.
"""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from cancer_mixtures import REPEATS, SETS, Mixtures, breast_stroma, mix, mixture_sets, profiles, read

import emtscope
from emtscope.scores.cancer.method import estimate, withheld
from emtscope.scores.cancer.model import EPITHELIAL, MESENCHYMAL, background
from emtscope.scores.cancer.spread import CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE, INTERVAL_90, cancer_spread
from emtscope.stats.ranks import spearman

COHORTS = {
    "TCGA colon": "colorectal/tcga_coad_counts",
    "TCGA breast": "breast/tcga_brca_counts",
    "SCAN-B": "breast/scanb_log2fpkm",
    "GSE31448": "breast/gse31448_log2",
    "GSE3143": "breast/gse3143_log2",
    "GSE24549": "colorectal/gse24549_log2",
}
LEAST_RHO = dict(zip(SETS, (0.80, 0.60, 0.85, 0.80, 0.63, 0.72, 0.92, 0.88), strict=True))
OURS, REGRESSED = "Cancer-cell EMT", ["KS, stroma regressed out", "T, stroma regressed out"]
RESAMPLES = 200


class Claim(NamedTuple):
    """Some figures that must all lie between two bounds. One that is missing does not."""

    text: str
    found: pd.Series
    lowest: float = -np.inf
    highest: float = np.inf
    style: str = ".2f"

    @property
    def holds(self) -> bool:
        return bool(self.found.between(self.lowest, self.highest).all())

    @property
    def result(self) -> str:
        return " to ".join(dict.fromkeys(format(end, self.style) for end in (self.found.min(), self.found.max())))


def on_background(table: pd.DataFrame) -> np.ndarray:
    return table.reindex(background().table.index).to_numpy().T


def state(table: pd.DataFrame, units: str) -> np.ndarray:
    """Give T of each column as it stands, without any of the score's normalisation."""
    logged, lists = np.log2(table + (units != "array")), background().table["list"].reindex(table.index)
    return (logged[lists == MESENCHYMAL].mean() - logged[lists == EPITHELIAL].mean()).to_numpy()


def regressed_out(values: pd.Series, stroma: pd.Series) -> pd.Series:
    return values - stroma * values.cov(stroma) / stroma.var()


def rivals(table: pd.DataFrame) -> pd.DataFrame:
    """Give the scores to be compared, all of them high in mesenchymal samples."""
    found = {OURS: table[CANCER_EMT], "mu": table["mu"], "76GS, negated": -table["gs76"], "KS": table["ks_tumour"]}
    return pd.DataFrame(found | {REGRESSED[0]: regressed_out(table["ks_tumour"], table["stroma"])})


def leak(values: np.ndarray, fibroblasts: np.ndarray, truth: np.ndarray) -> float:
    """The partial Spearman correlation with the fibroblasts' share, given the truth."""
    with_truth, between = spearman(values, truth), spearman(fibroblasts, truth)
    return (spearman(values, fibroblasts) - with_truth * between) / np.sqrt((1 - with_truth**2) * (1 - between**2))


def gain(scores: pd.DataFrame, truth: np.ndarray, rng: np.random.Generator) -> str:
    """The 95% interval of the lead over the better regression on stroma, resampling the cancer profiles."""
    rows, values, leads = np.arange(len(truth)).reshape(-1, REPEATS), scores[[OURS, *REGRESSED]].to_numpy(), []
    for _ in range(RESAMPLES):
        drawn = rng.choice(rows, len(rows)).ravel()
        ours, *others = (spearman(score, truth[drawn]) for score in values[drawn].T)
        leads.append(ours - np.fmax(*others))
    return "none" if np.isnan(leads).all() else "{:.2f} to {:.2f}".format(*np.quantile(leads, [0.025, 0.975]))


def of_mixtures(mixed: Mixtures, rng: np.random.Generator) -> dict[str, pd.Series]:
    table, pure = (emtscope.score(one, units=mixed.units, scale="linear").table for one in (mixed.bulk, mixed.pure))
    truth, given = np.repeat(state(mixed.pure, mixed.units), REPEATS), table[CANCER_EMT]
    # Hard samples must not drop out of the comparison, so the score is also taken where it is withheld.
    table, pure = (
        scored.assign(**{CANCER_EMT: estimate(on_background(values))[CANCER_EMT].to_numpy()})
        for scored, values in ((table, mixed.bulk), (pure, mixed.pure))
    )
    np.testing.assert_allclose(table[CANCER_EMT][given.notna()], given.dropna(), atol=0.02)
    whole = pd.Series(state(mixed.bulk, mixed.units), table.index)
    scores = rivals(table).assign(
        **{"T of the whole sample": whole, REGRESSED[1]: regressed_out(whole, table["stroma"])}
    )
    shown, scored = [OURS, "mu", "KS"], table.assign(**{CANCER_EMT: given})
    error = given - np.repeat(background().pure_state(background().normalised(on_background(mixed.pure))), REPEATS)
    inside = ((error - error.mean()).abs() / table[CANCER_EMT_SD]).dropna() < INTERVAL_90
    pairs = [scored.iloc[first : first + 2] for first in range(0, len(scored), 2)]
    differing = pd.Series([cancer_spread(pair).measurable for pair in pairs if pair[CANCER_EMT].count() == 2])
    controls = {"flat": np.zeros(len(truth)), "random": rng.normal(size=len(truth))}
    return {
        "rho": scores.apply(lambda score: spearman(score.to_numpy(), truth)),
        "leak": scores.apply(lambda score: leak(score.to_numpy(), mixed.fibroblasts, truth)),
        "shift": ((scores.mean() - rivals(pure).mean()) / rivals(pure).std())[shown],
        "controls": pd.Series({name: spearman(score, truth) for name, score in controls.items()}),
        "gain": pd.Series({"95% interval of the lead": gain(scores, truth, rng)}),
        "given": pd.Series({
            "Share of mixtures withheld": given.isna().mean(),
            "Spearman with the truth": spearman(given.to_numpy(), truth),
            "Mean error": error.mean(),
            "Errors within the 90% interval": inside.mean(),
            "Pairs said to differ": differing.mean(),
            "`cancer_share`, Spearman with the true share": spearman(table[CANCER_SHARE].to_numpy(), mixed.share),
            "`cancer_share`, mean error": (table[CANCER_SHARE] - mixed.share).mean(),
        }),
    }  # fmt: skip


def of_cohort(data: Path, file: str) -> dict[str, pd.Series]:
    clinical = read(data / f"{file.rpartition('_')[0]}_samples.tsv")
    tumours = clinical[clinical["tissue"] == "tumour"] if "tissue" in clinical else clinical
    table = emtscope.score(data / f"{file}.tsv.gz").table.reindex(tumours.index)
    scores, spread = rivals(table), cancer_spread(table)
    found = {
        "stroma": scores.apply(lambda score: spearman(score.to_numpy(), table["stroma"].to_numpy())),
        "spread": pd.Series({"Standard deviation": spread.sd, "Uncertainty": spread.uncertainty}),
        "counts": pd.Series({"Tumours": len(table), "Withheld": len(table) - spread.tumours}),
    }
    if "pam50" in tumours:
        ranks, basal = scores[tumours["pam50"].notna()].rank(), tumours["pam50"].dropna() == "Basal"
        found["basal"] = (ranks[basal].mean() - (ranks[basal].count() + 1) / 2) / ranks[~basal].count()
    if file.partition("/")[2].startswith("tcga"):
        purity = read(data / "cancer-cells/tcga_purity.tsv.gz")["ABSOLUTE"].filter(like="-01")
        purity = purity.groupby(purity.index.str[:12]).mean().reindex(table.index.str[:12]).to_numpy()
        shown = scores[[OURS, "KS"]].assign(**{"`cancer_share`": table[CANCER_SHARE]})
        found["purity"] = shown.apply(lambda score: spearman(score.to_numpy(), purity))
    return found


def by_measure(found: Mapping[str, dict[str, pd.Series]]) -> dict[str, pd.DataFrame]:
    """Give each measure a table, with a column for each set or cohort that has it."""
    measures = {measure for one in found.values() for measure in one}
    return {key: pd.DataFrame({name: one[key] for name, one in found.items() if key in one}) for key in measures}


def share_withheld(table: pd.DataFrame) -> float:
    return float(withheld(estimate(on_background(table)))[0][CANCER_EMT].isna().mean())


def other_claims(data: Path, rng: np.random.Generator) -> list[Claim]:
    grafts = profiles(data, "pdx_pdac", "cancer")
    poor = [share_withheld(mix(grafts, breast_stroma(data), rng, shares).bulk) for shares in ((0, 0), (0.05, 0.1))]
    counts = read(data / f"{COHORTS['TCGA breast']}.tsv.gz")
    together = emtscope.score(counts).table[[CANCER_EMT, CANCER_EMT_SD, CANCER_SHARE]]
    alone = pd.concat(emtscope.score(counts[[name]]).table[together.columns] for name in counts.columns[:5])
    moved = (alone - together.loc[alone.index]).abs().max(skipna=False)
    return [
        Claim("Mixtures with 10% cancer cells or less are withheld (at least 95%)", pd.Series(poor), 0.95, style=".0%"),
        Claim("A tumour reads the same alone as in its cohort (within 1e-9)", moved.nlargest(1), 0, 1e-9, ".0e"),
    ]


def claims(sets: dict[str, pd.DataFrame], cohorts: dict[str, pd.DataFrame]) -> list[Claim]:
    rho, leaks, stroma = sets["rho"], sets["leak"].loc[OURS].abs(), cohorts["stroma"].loc[OURS].abs()
    tumours, lost = cohorts["counts"].sum(axis=1)
    given, ranking = sets["given"][[*"ACDEF"]], "Spearman with the cancer cells' true state in pancreatic mixtures"
    return [
        Claim(f"{ranking}: cancer-cell EMT", rho.loc[OURS, [*"ACDEF"]]),
        *(Claim(f"The same: {name}", rho.loc[name, [*"ACDEF"]]) for name in ("KS", "mu")),
        Claim("The same: the better of two scores with stroma regressed out", rho.loc[REGRESSED, [*"ACDEF"]].max()),
        Claim(
            "Size of its partial correlation with the fibroblasts' share, mixture sets A to D and G (at most 0.30)",
            leaks[[*"ABCDG"]], 0, 0.3,
        ),
        Claim("The same with less familiar stroma, sets E, F and H (at most 0.65)", leaks[[*"EFH"]], 0, 0.65),
        Claim("Shift on adding stroma, in standard deviations (at most 0.4)", sets["shift"].loc[OURS].abs(), 0, 0.4),
        Claim("Size of the correlation with stroma in TCGA colon (at most 0.25)", stroma[["TCGA colon"]], 0, 0.25),
        Claim("The same in all six cohorts (at most 0.45)", stroma, 0, 0.45),
        Claim("AUC for basal breast cancers (at least 0.93)", cohorts["basal"].loc[OURS], 0.93),
        Claim(
            "Errors, less their set's mean, within the 90% interval; pancreatic mixtures (85% to 97%)",
            given.loc["Errors within the 90% interval"], 0.85, 0.97, ".0%",
        ),
        Claim(
            "Two mixtures of the same cancer cells are said to differ (at most 5%)",
            given.loc["Pairs said to differ"], 0, 0.05, ".0%",
        ),
        Claim(f"Real tumours withheld, of {tumours:,} (at most 2%)", pd.Series([lost / tumours]), 0, 0.02, ".1%"),
    ]  # fmt: skip


def matched_pairs(data: Path) -> str:
    """Set the patients' own tumours against their xenografts, which are other pieces of tissue grown in mice."""
    table = emtscope.score(data / "cancer-cells/pancreas_moffitt_human.tsv.gz", pool=True).table
    patients = [name[5:] for name in table.index if name.startswith("PDAC-") and f"PDX-{name[5:]}" in table.index]
    tumours, grafts = (table.loc[[f"{kind}-{patient}" for patient in patients]] for kind in ("PDAC", "PDX"))
    ours, ks = (spearman(tumours[name].to_numpy(), grafts[name].to_numpy()) for name in (CANCER_EMT, "ks_tumour"))
    return (
        f"Moffitt et al. give {len(patients)} patients' tumours with their own xenografts. Between the two, Spearman's "
        f"correlation is {ours:.2f} for cancer-cell EMT and {ks:.2f} for KS, so these few pairs confirm neither score."
    )


def show(text: str, table: pd.DataFrame, style: str = ".2f") -> None:
    print(f"{text}\n\n| |", " | ".join(table.columns), "|\n|---|" + "---|" * table.shape[1])
    for name, row in table.iterrows():
        cells = (one if isinstance(one, str) else "none" if pd.isna(one) else format(one, style) for one in row)
        print(f"| {name} |", " | ".join(cells), "|")
    print()


def page(found: list[Claim], sets: dict[str, pd.DataFrame], cohorts: dict[str, pd.DataFrame], pairs: str) -> None:
    print("# Cancer-cell EMT\n\n| Claim | Result |\n|---|---|")
    print("".join(f"| {claim.text} | {claim.result} |\n" for claim in found))
    print(
        "The bounds in brackets are the project's own, and the script fails if one is passed. The truth is always that "
        "of summed profiles, never of a patient's sorted cells. No profile below was fitted, but these data guided the "
        "choice of the method and of its intervals' width, so expect somewhat less on others. "
        "See [what the score means](../cancer-cells.md).\n"
    )
    show(
        f"## Mixtures\n\nEach cancer profile is mixed {REPEATS} times with a random blend of stroma, and makes 20% "
        "to 90% of the RNA. The truth, T, is the mean log2 expression in the pure profile of the mesenchymal genes of "
        "the cell-line list of Tan et al. 2014, less that of its epithelial genes. The xenografts of A come from the "
        "same study as two of the fitted tables. KS is that of the tumour list; 'none' means that a score is withheld.",
        pd.DataFrame(SETS, ["Cancer cells", "Stroma"]).T,
    )
    show(
        "**Spearman correlation with the truth**, counting the mixtures for which cancer-cell EMT is withheld. A flat "
        "or a random score misses the least accepted value in every set.",
        pd.concat([sets["rho"], pd.DataFrame(LEAST_RHO, ["Least accepted for cancer-cell EMT"])]),
    )
    show(
        "**The lead over the better regression on stroma**, resampling cancer profiles. Where it excludes 0, that is "
        "on data that guided the method, so the lead is not established. A regression needs a cohort.",
        sets["gain"],
    )
    show("**Leak**: the partial Spearman correlation with the fibroblasts' share, given the truth.", sets["leak"])
    show("**Shift**: the mean change from pure to mixed, in standard deviations of the pure profiles.", sets["shift"])
    show(
        "**What `score` gives.** These figures count only the mixtures that are not withheld. The mean error differs "
        "by source, which is why levels cannot be compared between tissues or platforms; it is removed before errors "
        "are set against the intervals. A pair is two mixtures of the same cancer cells.",
        sets["given"],
    )
    show("## Real cohorts\n\nThese have no truth. SCAN-B, GSE31448 and GSE3143 are breast; GSE24549 is colorectal.",
         cohorts["counts"], "d")  # fmt: skip
    show(
        "**Spread** of cancer-cell EMT. Tumours differ measurably where it exceeds the uncertainty.", cohorts["spread"]
    )
    show("**Spearman correlation with the stromal score.**", cohorts["stroma"])
    show("**AUC for basal against other breast cancers** (PAM50); a flat score has 0.5.", cohorts["basal"])
    show("**Spearman correlation with purity from DNA** (ABSOLUTE; Aran et al. 2015).", cohorts["purity"])
    print(pairs)


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    data, rng = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", "../shared/data")), np.random.default_rng(1)
    sets = by_measure({name: of_mixtures(mixed, rng) for name, mixed in mixture_sets(data)})
    cohorts = by_measure({name: of_cohort(data, file) for name, file in COHORTS.items()})
    found = [*claims(sets, cohorts), *other_claims(data, rng)]
    page(found, sets, cohorts, matched_pairs(data))
    missed = [claim.text for claim in found if not claim.holds]
    missed += [
        f"ranking in set {name}" for name, least in LEAST_RHO.items() if not sets["rho"].loc[OURS, name] >= least
    ]
    if (sets["controls"] >= pd.Series(LEAST_RHO)).any(axis=None):
        missed.append("a flat or random score passes")
    if missed:
        raise SystemExit(f"Missed: {'; '.join(missed)}")


if __name__ == "__main__":
    main()
