"""A signature chosen by outcome, as words and figures."""

import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, interval, p_value, shorten
from emtscope.outcomes.citations import COX_1972
from emtscope.outcomes.pooled.tables import ESTIMATE_COLUMNS, Pooled, pool_cohorts
from emtscope.outcomes.pooled.words import POOLING, agreement, support, verdict
from emtscope.pairs.fitting.result import PairFit
from emtscope.pairs.outcome.screen import BALANCE, GENES_AT_EACH_END
from emtscope.pairs.rule import calibrate_command
from emtscope.pairs.store import FILE, write_signature
from emtscope.pairs.table import to_table
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

_BALANCED = f"{BALANCE[0]:.0%} to {BALANCE[1]:.0%}"
_STEPS = {
    "patients": "Training patients",
    "events": "Their events",
    "genes": "Genes that every cohort has",
    "tested": "Pairs of a high-risk and a low-risk gene",
    "balanced": f"Pairs that vote in {_BALANCED} of every cohort",
    "chosen": "The best of them, with no gene twice",
}
_VOTES = "held-out votes"
_MOST_TOLD = 6


def outcome_report(fit: PairFit) -> Report:
    """Lead with the cohorts that were left out."""
    steps, n = fit.steps.assign(meaning=fit.steps["step"].map(_STEPS)), fit.steps.groupby("step")["n"].sum()
    tables = {"pairs": fit.pairs, "steps": steps, "screen": fit.screen}
    record: dict[str, object] = {"seed": fit.seed, "settings": fit.settings, "pairs": len(fit.pairs)}
    if (signature := fit.signature) is None:
        why = (
            f"No: none of the {n['tested']:,} pairs votes in {_BALANCED} of every cohort and goes with worse outcome. "
            "The cohorts may order their genes too differently; try fewer cohorts, or more genes."
        )
        return Report(tables, [Finding(why, question="Is there a signature?")], list, _methods(fit), record=record)
    pooled = _pooled(fit)
    tables |= {
        "pairs": to_table(signature),
        "risk": fit.risk.reset_index(),
        "performance": fit.performance,
        "cross_validation": fit.cross_validation,
        "shuffles": fit.shuffles,
        **({} if pooled is None else pooled.tables),
    }
    findings = [_held_out(fit), *_shuffled(fit)]
    if pooled is not None:
        one, covariates = pooled.of(*pooled.meta.iloc[0, :2]), shorten(all_of(fit.settings["covariates"]), 40)
        question = f"Do the votes predict outcome {f'beyond {covariates}' if covariates else 'in cohorts at large'}?"
        findings += [Finding(verdict(one, "a higher vote count"), support(one), question, "forest")]
        findings += [finding._replace(question="") for finding in agreement(one)]
    figures = fit.performance.set_index("statistic")["estimate"]
    made = Finding(
        f"It has {count(len(fit.pairs), 'pair')}, and {signature.threshold:g} votes mean high risk on the platforms of "
        f"its training. On any other it gives only votes, until you run {calibrate_command()}.",
        f"It was made from {n['patients']:,} patients with {n['events']:,} events, of whom "
        f"{figures['training_high_risk']:.0%} are at high risk. Its C among them, {figures['training_c']:.2f}, is "
        "optimistic.",
        "What is the signature?",
    )
    return Report(
        tables, [*findings, made], lambda: _sections(fit, steps, pooled), _methods(fit),
        record=record | {"threshold": signature.threshold},
        save=lambda folder: write_signature(signature, folder / FILE),
    )  # fmt: skip


def _by_cohort(fit: PairFit) -> bool:
    return fit.steps["step"].tolist().count("patients") > 1


def _pooled(fit: PairFit) -> Pooled | None:
    if not _by_cohort(fit):
        return None
    rows = fit.cross_validation.drop(columns="se").rename(columns={"held_out": "cohort", "coef_se": "se"})
    why = rows["coef"].isna().map({True: "the votes are constant, or separate the events", False: ""})
    model = "covariates" if fit.settings["covariates"] else "alone"
    return pool_cohorts(rows.assign(marker=_VOTES, model=model, per="SD", note=why)[ESTIMATE_COLUMNS])


def _held_out(fit: PairFit) -> Finding:
    figures, parts = fit.performance.set_index("statistic"), fit.cross_validation
    c, what = figures.loc["cross_validated_c"], "cohort" if _by_cohort(fit) else "fold"
    # The parts share their training data, which makes the interval a little too narrow to decide by itself.
    confirmed = len(fit.shuffles) < 1 / SIGNIFICANT or figures["estimate"]["shuffled_p"] < SIGNIFICANT
    start = "Yes" if c["lower"] > 0.5 and confirmed else "Not clearly"
    each = [f"{shorten(row.held_out, 30)} {row.c:.2f}" for row in parts.itertuples()]
    told = (
        all_of(each)
        if len(each) <= _MOST_TOLD and _by_cohort(fit)
        else f"{parts['c'].min():.2f} to {parts['c'].max():.2f}"
    )
    return Finding(
        f"{start}: leaving out each {what} in turn, C averages {interval(*c)}, where chance gives 0.5 ({told}).",
        f"Genes and pairs were chosen afresh without the {what} that they were tested on. The interval is approximate.",
        "Do the pairs rank new patients by risk?",
        "held_out",
    )


def _shuffled(fit: PairFit) -> list[Finding]:
    if fit.shuffles.empty:
        return []
    figures = fit.performance.set_index("statistic")
    p, start = figures["estimate"]["shuffled_p"], "Yes"
    if len(fit.shuffles) < 1 / SIGNIFICANT:
        start = f"That needs {1 / SIGNIFICANT:.0f} or more {option('shuffles')} to judge"
    elif p < SIGNIFICANT:
        start = "Hardly"
    headline = (
        f"{start}: with shuffled outcomes the same test gives a C of {interval(*figures.loc['shuffled_c'])}; "
        f"{p_value(p)}, from {count(len(fit.shuffles), 'shuffle')}."
    )
    return [Finding(headline, "That is the median, with the middle 95% of the shuffles.", "Could that be chance?")]


def _methods(fit: PairFit) -> list[str]:
    settings = fit.settings
    adjusted = f", adjusted for {all_of(settings['covariates'])}" if settings["covariates"] else ""
    method = Cited(
        "The genes that all cohorts have were ranked within each tumour, and the ranks related to outcome by the score "
        f"test of a Cox model ({COX_1972}), stratified by cohort{adjusted}. Up to {GENES_AT_EACH_END} genes at each "
        "end were paired, a pair voting for high risk where its high-risk gene exceeds its low-risk one. Pairs that "
        f"vote in {_BALANCED} of every cohort were ranked by the same test, and up to {settings['max_pairs']:,} taken "
        "with no gene twice. The threshold is the median of the training patients' votes.",
        COX_1972,
    )
    part = "cohort" if _by_cohort(fit) else f"of {settings['folds']} folds"
    shuffled = f", also in {len(fit.shuffles):,} shuffles of the outcomes within cohorts" * bool(len(fit.shuffles))
    tested = f"The whole selection was repeated without each {part}, and its votes tested there{shuffled}."
    return [method] if fit.signature is None else [method, tested, *[POOLING] * _by_cohort(fit)]


def _sections(fit: PairFit, steps: pd.DataFrame, pooled: Pooled | None) -> list[Section]:
    from emtscope.outcomes.pooled.figures import by_cohort_picture
    from emtscope.pairs.figures import concordances

    parts = fit.cross_validation
    rows: list[tuple[object, ...]] = [
        (f"{row.held_out} ({row.events:,} events)", row.c, row.lower, row.upper) for row in parts.itertuples()
    ]
    figures = fit.performance.set_index("statistic")
    names = {"cross_validated_c": "Mean", "shuffled_c": "Mean, outcomes shuffled"}
    rows += [(label, *figures.loc[name]) for name, label in names.items() if name in figures.index]
    drawn = panel(concordances, pd.DataFrame(rows, columns=["marker", "c", "lower", "upper"]))
    caption = "C of the votes among patients who had no part in choosing the pairs."
    pictures = [Picture("held_out", caption, [drawn], (2.8, 0.1 + 0.24 * len(rows)))]
    if pooled is not None:
        what = "The votes of the pairs that were chosen without each cohort"
        pictures.append(
            by_cohort_picture(pooled.of(*pooled.meta.iloc[0, :2]), what, "Hazard ratio per SD of the votes")
        )
    cohorts = ["all", *(summary.name for summary in fit.inputs)]
    shown = pd.DataFrame({"step": steps["meaning"], "cohort": [cohorts[n] for n in steps["cohort"]], "n": steps["n"]})
    pairs = Table(
        "Each votes for high risk where 'high' exceeds 'low'.", fit.screen[["high", "low", "z"]], "screen.tsv"
    )
    return [
        Section("Validation", (), pictures, [Table("Each part that was held out.", parts, "cross_validation.tsv")]),
        Section("The signature", tables=[pairs, Table("What each step left.", shown, "steps.tsv")]),
    ]
