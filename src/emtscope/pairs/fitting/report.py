"""The fit of a gene-pair signature as tables, words and figures."""

from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core.citations import Cited
from emtscope.core.spelling import either, option
from emtscope.core.wording import all_of, count, interval, listing, p_value, shorten
from emtscope.outcomes.citations import COX_1972
from emtscope.pairs.citations import WANG_2020
from emtscope.pairs.fitting.result import PairFit
from emtscope.pairs.outcome.report import outcome_report
from emtscope.pairs.store import FILE, write_signature
from emtscope.pairs.table import to_table
from emtscope.report.parts import SIGNIFICANT, Finding, Picture, Report, Section, Table, panel

# With fewer, p cannot fall under the level.
_FEWEST_SHUFFLES = round(1 / SIGNIFICANT)
_HELD_OUT = "Do the calls predict outcome in new patients?"
_STEPS = {
    "late": "Tumours of the late stages",
    "early": "Tumours of the early stages",
    "stable": "Stable genes",
    "genes": "Genes available",
    "emt": "EMT genes",
    "reference": "Reference genes: stable in every cohort, and not EMT genes",
    "tested": "Pairs tested",
    "unadjusted": "Pairs under the level before adjustment",
    "significant": "Pairs that pass the test",
    "overlap": "Pairs that pass in every cohort",
    "screened": "Screened pairs: those that do so in one direction",
    "patients": "Training patients",
    "events": "Their events",
    "also_screened": "Training patients who were also in the screen",
    "diverged": "Pairs whose Cox estimate is infinite; they are dropped",
    "prognostic": "Pairs that pass the Cox filter",
}


def fit_report(fit: PairFit) -> Report:
    """Lead with the cross-validated and shuffled figures; if no pair is left, with the step that removed the last."""
    if fit.settings["screen"] == "outcome":
        return outcome_report(fit)
    steps = fit.steps.assign(meaning=fit.steps["step"].map(_STEPS))
    tables = {"pairs": fit.pairs, "steps": steps, "screen": fit.screen}
    record: dict[str, object] = {"seed": fit.seed, "settings": fit.settings, "pairs": len(fit.pairs)}
    findings = [_why_empty(fit), _funnel(fit)]
    if fit.signature is not None:
        tables |= {
            "pairs": to_table(fit.signature),
            "risk": fit.risk.reset_index(),
            "performance": fit.performance,
            "cross_validation": fit.cross_validation,
            "shuffles": fit.shuffles,
            "thresholds": fit.thresholds,
        }
        record["threshold"] = fit.signature.threshold
        tables |= {"left_out": fit.left_out} if len(fit.left_out) else {}
        findings = [*_left_out(fit), *_checks(fit), _training(fit), _funnel(fit)]

    def save(folder: Path) -> None:
        if fit.signature is not None:
            write_signature(fit.signature, folder / FILE)

    return Report(tables, findings, lambda: _sections(fit, steps), _methods(fit), record=record, save=save)


def _n(fit: PairFit, step: str) -> list[int]:
    return fit.steps.loc[fit.steps["step"] == step, "n"].tolist()


def _each(fit: PairFit, step: str) -> str:
    return all_of([f"{n:,}" for n in _n(fit, step)])


def _level(fit: PairFit) -> str:
    return f"{'adjusted' if fit.settings['adjust'] == 'bh' else 'unadjusted'} p < {fit.settings['screen_p']:g}"


def _figures(fit: PairFit) -> pd.DataFrame:
    return fit.performance.set_index("statistic")


def _verdict(fit: PairFit) -> str:
    """Give the verdict with its grounds. The interval alone is a little too narrow to decide."""
    figures = _figures(fit)
    if not figures["lower"]["cross_validated_c"] > 0.5:
        return ": not clearly better than chance (0.5) on held-out patients"
    if _n(fit, "also_screened")[0]:
        return ", which is no evidence, as the held-out patients helped to choose the pairs"
    doubt = ". That is above chance (0.5), but the interval is approximate, and"
    if len(fit.shuffles) < _FEWEST_SHUFFLES:
        return f"{doubt} a verdict also needs {_FEWEST_SHUFFLES} or more {option('shuffles')}"
    if (p := figures["estimate"]["shuffled_p"]) >= SIGNIFICANT:
        return f"{doubt} the shuffled outcomes do not confirm it ({p_value(p)}): not clearly better than chance"
    return ": better than chance (0.5) on held-out patients, which the shuffled outcomes confirm"


def _left_out(fit: PairFit) -> list[Finding]:
    if fit.left_out.empty:
        return []
    tested, untested = fit.left_out.dropna(subset="c"), fit.left_out.dropna(subset="note")
    each = [f"{interval(row.c, row.lower, row.upper)} in {shorten(row.held_out, 30)}" for row in tested.itertuples()]
    headline = "That could not be tested in any cohort."
    if each:
        headline = (
            f"In {(tested['lower'] > 0.5).sum()} of {count(len(tested), 'cohort')} left out, C is clearly above chance "
            f"(0.5): {listing(each, 4)}."
        )
    detail = " ".join(f"{row.held_out} was not tested. {row.note}" for row in untested.head(4).itertuples())
    method = (
        "The whole fit was repeated without each cohort, and tested on its patients who meet the training condition."
    )
    return [Finding(headline, f"{method} {detail}".strip(), "Do such pairs carry over to another cohort?")]


def _checks(fit: PairFit) -> list[Finding]:
    figures, findings, settings = _figures(fit), [], fit.settings
    if len(repeats := fit.cross_validation):
        c = figures.loc["cross_validated_c"]
        detail = (
            f"The Cox filter and the threshold were redone in {count(len(repeats), 'repeat')} of {settings['folds']} "
            f"folds, which gave {repeats['c'].min():.2f} to {repeats['c'].max():.2f}. The interval is approximate."
        )
        findings.append(Finding(f"Cross-validated C is {interval(*c)}{_verdict(fit)}.", detail, _HELD_OUT, "optimism"))
    if len(fit.shuffles):
        p, training = figures["estimate"][["shuffled_p", "training_c"]]
        verdict = "exceeds what chance gives" if p < SIGNIFICANT else "could be chance"
        verdict = verdict if len(fit.shuffles) >= _FEWEST_SHUFFLES else "needs more shuffles to be judged"
        verdict = "cannot be judged" if _n(fit, "also_screened")[0] and p < SIGNIFICANT else verdict
        headline = (
            f"Shuffled outcomes reach a median training C of {figures['estimate']['shuffled_c']:.2f}, so the real "
            f"{training:.2f} {verdict} ({p_value(p)}, {count(len(fit.shuffles), 'shuffle')})."
        )
        findings.append(
            Finding(
                headline,
                f"They keep a median of {fit.shuffles['pairs'].median():,.0f} pairs.",
                "Could the fit be chance?",
            )
        )
    untested = "The signature was neither cross-validated nor tested against shuffled outcomes."
    return findings or [Finding(untested, question=_HELD_OUT)]


def _training(fit: PairFit) -> Finding:
    assert fit.signature is not None
    figures = _figures(fit)
    estimate = figures["estimate"]
    hr, auc = (
        "not estimable" if pd.isna(estimate[name]) else interval(*figures.loc[name])
        for name in ("training_hr", "stage_auc")
    )
    return Finding(
        f"The signature has {count(len(fit.pairs), 'pair')}, and its threshold for high risk is "
        f"{count(int(fit.signature.threshold or 0), 'vote')}. "
        f"Test it on another cohort with {either('pairs predict', 'evaluate_signature')!r} before relying on it.",
        f"The training figures are optimistic: among {_each(fit, 'patients')} patients with "
        f"{_each(fit, 'events')} events, {estimate['training_high_risk']:.0%} are at high risk, the hazard ratio is "
        f"{hr}, and C is "
        f"{estimate['training_c']:.2f} ({estimate['training_c_ties_dropped']:.2f} without tied calls). The votes tell "
        f"the screen's late from its early tumours with AUC {auc}.",
        "What is the signature?",
    )


def _funnel(fit: PairFit) -> Finding:
    overlap = ""
    if len(fit.inputs) > 1:
        overlap = f"; {_each(fit, 'overlap')} did so in every cohort, {_each(fit, 'screened')} in one direction"
    return Finding(
        f"{_each(fit, 'emt')} EMT genes and {_each(fit, 'reference')} reference genes make {_each(fit, 'tested')} "
        f"pairs. Of those, {_each(fit, 'significant')} passed the screen at {_level(fit)}{overlap}; "
        f"{_each(fit, 'prognostic')} then passed the Cox filter.",
        f"The screen compared {_each(fit, 'late')} late with {_each(fit, 'early')} early tumours.",
        "What did each step leave?",
    )


def _why_empty(fit: PairFit) -> Finding:
    settings, tested = fit.settings, _n(fit, "tested")[0]
    if not _n(fit, "emt")[0]:
        why = f"every EMT gene has missing values. Leave out the samples that lack them with {option('where')}"
    elif not tested:
        why = (
            f"no gene besides the EMT genes is stable, with a coefficient of variation under {settings['max_cv']:g}. "
            f"Give uncentred values of all genes, or raise {option('max_cv')}"
        )
    elif not all(_n(fit, "significant")):
        where = "" if len(fit.inputs) == 1 else f" in {fit.inputs[_n(fit, 'significant').index(0)].name}"
        why = (
            f"no pair passed the screen{where}. Before adjustment {_each(fit, 'unadjusted')} had p < "
            f"{settings['screen_p']:g}, where chance alone gives up to {settings['screen_p'] * tested:,.0f}. More "
            f"tumours or fewer {option('genes')} give more power; {option('screen_p')} and "
            f"{option('adjust')} loosen the test"
        )
    elif not len(fit.screen):
        why = f"no pair passed in every cohort in one direction. Screen fewer cohorts, or raise {option('screen_p')}"
    else:
        why = (
            f"no screened pair has a hazard ratio above 1 with p < {settings['cox_p']:g} among the "
            f"{_each(fit, 'patients')} training patients ({_each(fit, 'events')} events). Widen "
            f"{option('train_where')}, or raise {option('cox_p')}"
        )
    return Finding(
        f"There is no signature: {why}.",
        "That is a usual result, and no limit was relaxed to avoid it.",
        "What was found?",
    )


def _methods(fit: PairFit) -> list[str]:
    settings = fit.settings
    adjusted = f", adjusted for {all_of(settings['covariates'])}" if settings["covariates"] else ""
    method = (
        f"Following {WANG_2020}, each EMT gene was paired with each reference gene (coefficient of variation of "
        f"log2 values under {settings['max_cv']:g}), and their order was compared between stages "
        f"{'/'.join(settings['late'])} and {'/'.join(settings['early'])} by two-sided Fisher tests "
        f"({'Benjamini-Hochberg ' * (settings['adjust'] == 'bh')}{_level(fit)}, in every cohort). A pair was kept if "
        f"its late-stage order had a hazard ratio above 1 and Wald p < {settings['cox_p']:g} by Cox regression "
        f"({COX_1972}; {settings['ties'].title()}'s ties{adjusted}) in patients with "
        f"{all_of(settings['train_where']) or 'stage II'}. The vote threshold maximises Harrell's C."
    )
    checks = {
        f"{settings['cv_repeats']} times {settings['folds']}-fold cross-validation": fit.cross_validation,
        f"{len(fit.shuffles):,} shuffles of the outcomes": fit.shuffles,
    }
    made = all_of([check for check, results in checks.items() if len(results)])
    return [Cited(method, WANG_2020, COX_1972), made and f"The last two steps were repeated in {made}."]


def _sections(fit: PairFit, steps: pd.DataFrame) -> list[Section]:
    from emtscope.pairs import figures as plot

    shown = steps.assign(cohort=np.array(["all", *(summary.name or "1" for summary in fit.inputs)])[steps["cohort"]])[
        ["meaning", "cohort", "n"]
    ]
    tables = [Table("What each step left.", shown.rename(columns={"meaning": "step"}), "steps.tsv")]
    tables += [Table("The screened pairs.", fit.screen, "screen.tsv")] * bool(len(fit.screen))
    screen = Section("Step by step", tables=tables)
    if fit.signature is None:
        return [screen]
    caption = (
        "A dot is one cross-validation or one shuffle. Only the held-out patients estimate how well the calls predict."
    )
    optimism = Picture("optimism", caption, [panel(plot.optimism, fit)], (4.0, 1.7))
    sweep = Picture("threshold_sweep", "The choice of threshold.", [panel(plot.threshold_sweep, fit)], (4.6, 2.4))
    figures = Table("With 95% limits; for the shuffles, their middle 95%.", fit.performance, "performance.tsv")
    pairs = Table("Each votes for high risk where 'high' exceeds 'low'.", fit.pairs, "pairs.tsv")
    return [Section("Validation", (), [optimism], [figures]), Section("The signature", (), [sweep], [pairs]), screen]
