"""Gene-pair signatures on cohorts left out, against R on TCGA-COAD, and against simulated truth."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import public_cohorts
from page import table_of
from public_cohorts import BREAST, COLON

import emtscope
from emtscope.cohort.load import load_cohort
from emtscope.cohort.model import Cohort
from emtscope.core.wording import interval
from emtscope.pairs.fitting.result import PairFit
from emtscope.stats.concordance import concordance
from emtscope.stats.cox import fit_cox

DATA = public_cohorts.DATA / "colorectal"
CALIBRATIONS, ON_TUMOURS = 10, 50
RUNS, PLANTED = 60, 10
GENES = [f"SIM{i}" for i in range(80)]


def loaded(rows: list[dict]) -> list[dict]:
    return [row | {"expression": load_cohort(row["expression"], row["clinical"], {}), "clinical": None} for row in rows]


def by_outcome(rows: list[dict], shuffles: int = 0) -> PairFit:
    return emtscope.fit_pairs(emtscope.read_cohorts(rows), screen="outcome", shuffles=shuffles)


def held_out(fit: PairFit) -> str:
    rows = [(r.held_out, r.n, r.events, interval(r.c, r.lower, r.upper)) for r in fit.cross_validation.itertuples()]
    return table_of("Cohort left out | Patients | Events | C (95% CI)", rows)


def calibration(name: str, cohort: Cohort, fit: PairFit) -> tuple[object, ...]:
    """Calibrate on some of a cohort's tumours and call the others, several times over."""
    before, rng, after = emtscope.predict_risk(cohort, fit).table, np.random.default_rng(0), []
    for _ in range(CALIBRATIONS):
        chosen = rng.permutation(len(before)) < ON_TUMOURS
        calibrated = emtscope.calibrate_signature(cohort.select(chosen), fit)
        calls = emtscope.predict_risk(cohort.select(~chosen), calibrated).table["risk"]
        after.append((calls.notna().mean(), (calls.dropna() == "high").mean()))
    unchecked = emtscope.predict_risk(cohort, replace(fit.signature, platforms=())).table["risk"] == "high"
    called, high = np.transpose(after)
    return name, unchecked.mean(), before["risk"].notna().mean(), called.mean(), high.mean(), high.min(), high.max()


def sizes(genes: str, fit: PairFit, in_r: tuple[int, ...]) -> list[tuple[str, str, str]]:
    ours = fit.steps.set_index("step")["n"]["tested"], len(fit.screen), len(fit.pairs), fit.signature.threshold
    steps = "pairs tested", "pairs screened", "pairs kept", "threshold"
    return [(f"{genes}: {step}", f"{r:,}", f"{own:,}") for step, r, own in zip(steps, in_r, ours, strict=True)]


def tcga() -> tuple[list[tuple[object, ...]], float]:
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
    risk = emtscope.predict_risk(array, portable, threshold=portable.signature.threshold).table
    counts = emtscope.predict_risk(emtscope.read_expression(DATA / "gse50760_counts.tsv.gz"), portable.signature).table
    votes = pd.concat([portable.risk, risk, counts])["votes"]
    stored = pd.read_csv(DATA / "expected/votes.tsv", sep="\t", index_col="sample")["votes"][votes.index]
    second = array.obs[array.obs["stage"] == 2]
    high = (risk["risk"][second.index] == "high").to_numpy(float)
    outcome = second["dfs_days"].to_numpy(), second["dfs_event"].to_numpy()
    hr, c = np.exp(fit_cox(*outcome, high[:, None]).coef[0]), concordance(*outcome, high).c
    rows = [
        *sizes("All genes", full, (4_182_156, 1442, 490, 180)),
        *sizes("Genes of GSE24549", portable, (1_235_202, 725, 241, 64)),
        ("Its training C", "0.7165", f"{figure.training_c:.4f}"),
        ("Its training C without tied calls", "0.8738", f"{figure.training_c_ties_dropped:.4f}"),
        ("Its training hazard ratio", "6.98", f"{figure.training_hr:.2f}"),
        ("Its AUC for stage", "0.7785", f"{figure.stage_auc:.4f}"),
        ("Its cross-validated C (other folds)", "0.65", f"{figure.cross_validated_c:.2f}"),
        ("Median training C of shuffles (20 in R, 100 here)", "0.67", f"{figure.shuffled_c:.2f}"),
        ("Samples of three cohorts with R's votes", len(stored), (votes == stored).sum()),
        ("GSE24549, stage II: patients at high risk by that threshold, of 46", 37, f"{high.sum():.0f}"),
        ("Their hazard ratio", "0.62", f"{hr:.2f}"),
        ("C of those calls", "0.4615", f"{c:.4f}"),
        ("Pairs screened in both halves of TCGA", 0, len(emtscope.fit_pairs(halves, **options).screen)),
    ]  # fmt: skip
    return rows, c


def tumours(seed: int, n: int, log_hazard: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Gene i lies beside gene i + 40. Stage moves 40 such pairs; a hidden state moves the first ten, and relapse."""
    rng = np.random.default_rng(seed)
    stage, state = rng.choice([1, 2, 2, 3], n), rng.normal(size=n)
    values = rng.normal(np.tile(6 + 0.5 * np.arange(40), 2), 0.05, (n, 80))
    values[:, :40] += 0.05 * (stage[:, None] - 2) + 0.06 * state[:, None] * (np.arange(40) < PLANTED)
    relapse, seen = rng.exponential(2 * np.exp(-log_hazard * state)), rng.uniform(0, 2, n)
    clinical = pd.DataFrame({"stage": stage, "time": np.minimum(relapse, seen), "event": 1 * (relapse < seen)})
    return pd.DataFrame(values, columns=GENES).rename("s{}".format).T.rename_axis("gene"), clinical.rename("s{}".format)


def simulation(log_hazard: float) -> tuple[object, ...]:
    results, (new, outcome) = [], tumours(RUNS, 2000, log_hazard)
    outcome, rng = outcome[outcome["stage"] == 2], np.random.default_rng(0)
    # Each sample's values keep nothing but their order.
    new = new[outcome.index].rank() ** rng.uniform(0.5, 0.8, len(outcome))
    for seed in range(RUNS):
        fit = emtscope.fit_pairs(
            *tumours(seed, 400, log_hazard), stage="stage", time="time", event="event", genes=GENES[:40], shuffles=39
        )
        if fit.signature is not None:
            high = emtscope.predict_risk(new, fit, threshold=fit.signature.threshold).table["risk"] == "high"
            truth = concordance(outcome["time"].to_numpy(), outcome["event"].to_numpy(), high.to_numpy()).c
            figure, held_out = fit.performance.set_index("statistic")["estimate"], fit.performance.iloc[0]
            results.append((
                fit.pairs["high"].isin(GENES[:PLANTED]).sum(), len(fit.pairs), figure.training_c, held_out.estimate,
                truth, held_out.lower <= truth <= held_out.upper, held_out.lower > 0.5, figure.shuffled_p < 0.05,
            ))  # fmt: skip
    means, sums = np.mean(results, axis=0), np.sum(results, axis=0)[5:].astype(int)
    return f"{np.exp(log_hazard):.1f}", len(results), *means[:2].round(1), *(f"{c:.3f}" for c in means[2:5]), *sums


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    breast, colon = loaded(BREAST), loaded(COLON[:2])
    of_breast, of_colon = by_outcome(breast, shuffles=40), by_outcome(colon)
    figures = of_breast.performance.set_index("statistic")
    shares = [
        calibration(row["cohort"], row["expression"], by_outcome([o for o in breast if o is not row])) for row in breast
    ]
    shares.append(
        calibration("GSE31448", load_cohort(DATA.parent / "breast/gse31448_log2.tsv.gz", None, {}), of_breast)
    )
    unchecked, before, _, after = np.array([row[1:5] for row in shares]).T
    in_gse = next(of_colon.cross_validation.query("held_out == 'GSE24549'").itertuples())
    in_r, by_stage = tcga()
    claims = [
        ("Mean C by outcome, leaving out each of three breast cohorts", interval(*figures.loc["cross_validated_c"])),
        ("The same with shuffled outcomes", f"{figures['estimate']['shuffled_c']:.2f}"),
        ("Share at high risk on four new platforms, by the training threshold",
         f"{unchecked.min():.0%} to {unchecked.max():.0%}"),
        ("Share of their tumours that get such a call", f"{before.min():.0%} to {before.max():.0%}"),
        ("Share at high risk after calibration, where training has 50%", f"{after.min():.0%} to {after.max():.0%}"),
        ("C in GSE24549 of pairs chosen by outcome in TCGA-COAD: no better than chance",
         interval(in_gse.c, in_gse.lower, in_gse.upper)),
        ("C in its stage II of pairs chosen by stage: no better than chance", f"{by_stage:.2f}"),
    ]  # fmt: skip
    of_calibration = (
        "New platform | High risk by the training threshold | Called before calibration | Called after | "
        "High risk after, mean | Lowest | Highest"
    )
    of_simulation = (
        "Hazard ratio of the state, per SD | Signatures | Planted pairs kept | All pairs kept | Training C | "
        "Cross-validated C | C on new patients | Interval covers it | Interval above 0.5 | Shuffles give p < 0.05"
    )
    print(f"""# Gene-pair signatures

{table_of("Claim | Result", claims)}
## Pairs chosen by outcome

Genes and pairs were chosen afresh without each cohort, among the genes that all have. C is the share of pairs of
patients whom the votes put in the right order; chance gives 0.5. The outcome is death in SCAN-B and GSE3143, and
progression in TCGA-BRCA. The method's settings were chosen with these three cohorts, so others may give less.

{held_out(of_breast)}

In colon cancer, with relapse or progression as the outcome, the pairs of neither cohort predict the other.

{held_out(of_colon)}

## Calibration

Each breast cohort was a new platform for the signature of the others; GSE31448, which has no outcomes, for that of all
three. The signature was calibrated on {ON_TUMOURS} of its tumours and applied to the rest, {CALIBRATIONS} times
over. The rule that tells platforms apart was developed on these cohorts.

{table_of(of_calibration, [(name, *(f"{share:.0%}" for share in row)) for name, *row in shares])}
## Pairs chosen by stage

The 51 pairs of Wang et al. 2020, their EMT genes and their training cohort are not available, so none of their figures
is reproduced. The reference is the same method in R on TCGA-COAD, with a stand-in list of EMT genes.

{table_of("Check | R | emtscope", in_r)}
The next table is of {RUNS} simulated cohorts of 400 patients, as far as they gave a signature. Forty pairs go with
stage, and {PLANTED} of them are planted to go with a hidden state. New samples keep only their order of genes.

{table_of(of_simulation, [simulation(log_hazard) for log_hazard in (0, 0.5, 1)])}""")


if __name__ == "__main__":
    main()
