"""Gene-pair signatures against R on TCGA-COAD, and their checks against simulated truth."""

import os
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import emtscope
from emtscope.pairs.fitting.result import PairFit
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data")) / "colorectal"
RUNS, PLANTED = 60, 10
GENES = [f"SIM{i}" for i in range(80)]


def sizes(fit: PairFit) -> str:
    tested = fit.steps.set_index("step")["n"]["tested"]
    return f"{tested:,}; {len(fit.screen):,}; {len(fit.pairs)}; {fit.signature.threshold}"


def tcga() -> None:
    data = emtscope.read_expression(
        DATA / "tcga_coad_counts.tsv.gz", clinical=DATA / "tcga_coad_samples.tsv", where="tissue=tumour",
        keep_ids=True,
    )  # fmt: skip
    options = {
        "stage": "stage", "time": "pfi_days", "event": "pfi_event", "genes": DATA / "emt_genes.tsv",
        "train_where": ["stage=2", "drug_therapy!=yes", "pfi_days>0"], "covariates": ["side", "kras"],
    }  # fmt: skip
    full = emtscope.fit_pairs(data, **options, cv_repeats=0, shuffles=0)
    portable = emtscope.fit_pairs(data, **options, restrict_genes=DATA / "gse24549_log2.tsv.gz")
    halves = [data[data.obs["depth_batch"] == depth].copy() for depth in ("shallow", "deep")]
    figure = portable.performance.set_index("statistic")["estimate"]
    array = emtscope.read_expression(DATA / "gse24549_log2.tsv.gz", clinical=DATA / "gse24549_samples.tsv")
    risk = emtscope.predict_risk(array, portable.signature).table
    counts = emtscope.predict_risk(emtscope.read_expression(DATA / "gse50760_counts.tsv.gz"), portable.signature).table
    votes = pd.concat([portable.risk, risk, counts])["votes"]
    stored = pd.read_csv(DATA / "expected/votes.tsv", sep="\t", index_col="sample")["votes"][votes.index]
    second = array.obs[array.obs["stage"] == 2]
    high = (risk["risk"][second.index] == "high").to_numpy(float)
    outcome = second["dfs_days"].to_numpy(), second["dfs_event"].to_numpy()
    hr, c = np.exp(fit_cox(*outcome, high[:, None]).coef[0]), concordance(*outcome, high).c
    rows = [
        ("All genes: pairs tested; screened; kept; threshold", "4,182,156; 1,442; 490; 180", sizes(full)),
        ("Genes of GSE24549: the same", "1,235,202; 725; 241; 64", sizes(portable)),
        ("Its training C; without tied calls", "0.7165; 0.8738",
         f"{figure.training_c:.4f}; {figure.training_c_ties_dropped:.4f}"),
        ("Its training hazard ratio; AUC for stage", "6.98; 0.7785",
         f"{figure.training_hr:.2f}; {figure.stage_auc:.4f}"),
        ("Its cross-validated C (other folds)", "0.65", f"{figure.cross_validated_c:.2f}"),
        ("Median training C of shuffles (20 in R, 100 here)", "0.67", f"{figure.shuffled_c:.2f}"),
        ("Samples of three cohorts with R's votes", len(stored), (votes == stored).sum()),
        ("**GSE24549, stage II: patients at high risk, of 46**", 37, f"{high.sum():.0f}"),
        ("**Their hazard ratio**", "0.62", f"{hr:.2f}"),
        ("**C of those calls**", "0.4615", f"{c:.4f}"),
        ("Pairs screened in both halves of TCGA", 0, len(emtscope.fit_pairs(halves, **options).screen)),
    ]  # fmt: skip
    print("| Check | R | emtscope |\n|---|---|---|", *("| {} | {} | {} |".format(*row) for row in rows), sep="\n")


def tumours(seed: int, n: int, log_hazard: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gene i lies beside gene i + 40. Stage moves 40 such pairs; a hidden state moves the first ten, and relapse."""
    rng = np.random.default_rng(seed)
    stage, state = rng.choice([1, 2, 2, 3], n), rng.normal(size=n)
    values = rng.normal(np.tile(6 + 0.5 * np.arange(40), 2), 0.05, (n, 80))
    values[:, :40] += 0.05 * (stage[:, None] - 2) + 0.06 * state[:, None] * (np.arange(40) < PLANTED)
    relapse, seen = rng.exponential(2 * np.exp(-log_hazard * state)), rng.uniform(0, 2, n)
    clinical = pd.DataFrame({"stage": stage, "time": np.minimum(relapse, seen), "event": 1 * (relapse < seen)})
    return pd.DataFrame(values, columns=GENES).rename("s{}".format).T.rename_axis("gene"), clinical.rename("s{}".format)


def simulation(log_hazard: float) -> None:
    results, (new, outcome) = [], tumours(RUNS, 2000, log_hazard)
    outcome, rng = outcome[outcome["stage"] == 2], np.random.default_rng(0)
    # Each sample's values keep nothing but their order.
    new = new[outcome.index].rank() ** rng.uniform(0.5, 0.8, len(outcome))
    for seed in range(RUNS):
        fit = emtscope.fit_pairs(
            *tumours(seed, 400, log_hazard), stage="stage", time="time", event="event", genes=GENES[:40], shuffles=39
        )
        if fit.signature is not None:
            high = emtscope.predict_risk(new, fit.signature).table["risk"] == "high"
            truth = concordance(outcome["time"].to_numpy(), outcome["event"].to_numpy(), high.to_numpy()).c
            figure, held_out = fit.performance.set_index("statistic")["estimate"], fit.performance.iloc[0]
            results.append((
                fit.pairs["high"].isin(GENES[:PLANTED]).sum(), len(fit.pairs), figure.training_c, held_out.estimate,
                truth, held_out.lower <= truth <= held_out.upper, held_out.lower > 0.5, figure.shuffled_p < 0.05,
            ))  # fmt: skip
    cells = "{:.1f} of {:.1f} | {:.3f} | {:.3f} | {:.3f} | {:.0f} | {:.0f} | {:.0f}"
    summary = cells.format(*np.mean(results, axis=0)[:5], *np.sum(results, axis=0)[5:])
    print(f"| {np.exp(log_hazard):.1f} | {len(results)} | {summary} |")


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    print("# Gene-pair signatures\n")
    print(
        "The 51 pairs of Wang et al. 2020, their EMT genes and their training cohort are not available, so none of "
        "their figures is reproduced. The reference is the same method in R on TCGA-COAD, with a stand-in list of EMT "
        "genes. That signature fails on GSE24549.\n"
    )
    tcga()
    print(
        f"\nOf {RUNS} simulated cohorts of 400 patients, those that gave a signature. Forty pairs go with stage, and "
        f"{PLANTED} of them are planted to go with a hidden state. New samples keep only their order of genes.\n"
    )
    print(
        "| Hazard ratio of the state, per SD | Signatures | Planted pairs, of those kept | Training C | "
        "Cross-validated C | C on new patients | Interval covers it | Interval above 0.5 | Shuffles give p < 0.05 |\n"
        + "|---" * 9
        + "|"
    )
    for log_hazard in (0, 0.5, 1):
        simulation(log_hazard)


if __name__ == "__main__":
    main()
