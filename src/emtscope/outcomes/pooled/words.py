"""A pooled hazard ratio in words. No effect, and no evidence of one, are different answers."""

import numpy as np

from emtscope.core.citations import Citation, Cited
from emtscope.core.wording import all_of, count, estimate, interval, listing, number, p_value, shorten
from emtscope.outcomes.pooled.tables import OneAnalysis
from emtscope.report.parts import SIGNIFICANT, Finding

HARTUNG_KNAPP_2001 = Citation("Hartung and Knapp 2001", "Hartung J, Knapp G. Stat Med 2001;20:1771.")
VIECHTBAUER_2010 = Citation("Viechtbauer 2010", "Viechtbauer W. J Stat Softw 2010;36(3):1.")
HIGGINS_THOMPSON_2002 = Citation("Higgins and Thompson 2002", "Higgins JPT, Thompson SG. Stat Med 2002;21:1539.")
POOLING = Cited(
    "Log hazard ratios were pooled with random effects. The variance between cohorts, tau², was estimated by "
    f"restricted maximum likelihood, and intervals follow {HARTUNG_KNAPP_2001}, with a standard error never below the "
    f"unadjusted one, as in metafor's test = \"adhoc\" ({VIECHTBAUER_2010}). Heterogeneity is given as Cochran's Q and "
    f"I² ({HIGGINS_THOMPSON_2002}). Each cohort was also left out in turn.",
    HARTUNG_KNAPP_2001,
    VIECHTBAUER_2010,
    HIGGINS_THOMPSON_2002,
)
_SMALL_RATIO = 1.25
_SUBSTANTIAL_I2 = 50
_FEW_COHORTS = 5


def is_clear(one: OneAnalysis) -> bool:
    """Tell whether the pooled interval excludes 1."""
    return bool(one.pooled.p < SIGNIFICANT)


def verdict(one: OneAnalysis, subject: str, per: str = "per SD") -> str:
    """Answer whether the marker predicts outcome. ``subject`` is as 'a higher score', and ``per`` the ratio's step."""
    pooled, known = one.pooled, one.cohorts.dropna(subset="hr")
    if len(known) < 2:
        only = [
            f"{shorten(r.cohort, 30)} alone gives {estimate(r.hr, r.lower, r.upper, r.p)}" for r in known.itertuples()
        ]
        return f"There is nothing to pool: {f'{only[0]}, {per}' if only else 'no cohort has an estimate'}."
    cohorts = (
        f"{len(known)} of {len(one.cohorts)} cohorts" if len(known) < len(one.cohorts) else f"{len(known)} cohorts"
    )
    size = f"{count(pooled.n, 'patient')}, {count(pooled.events, 'event')}"
    ratio = estimate(pooled.hr, pooled.lower, pooled.upper, pooled.p)
    ratio = f"pooled hazard ratio {per}{',' * (per != 'per SD')} {ratio}, in {cohorts} ({size})"
    if is_clear(one):
        return f"Yes, {subject} goes with {'worse' if pooled.hr > 1 else 'better'} outcome: {ratio}."
    if pooled.lower > 1 / _SMALL_RATIO and pooled.upper < _SMALL_RATIO:
        return f"No, any average effect is small: {ratio}."
    if (known["p"] < SIGNIFICANT).all() and (known["hr"] > 1).nunique() == 1:
        each = f"In each cohort {subject} goes with {'worse' if pooled.hr > 1 else 'better'} outcome"
        return f"{each}, but they leave the average effect uncertain: {ratio}."
    return f"An effect is neither shown nor ruled out: {ratio}."


def support(one: OneAnalysis) -> str:
    """Say how the single cohorts bear on the verdict."""
    known = one.cohorts.dropna(subset="hr")
    if len(known) < 2:
        return ""
    worse, better = (int(((known["p"] < SIGNIFICANT) & side).sum()) for side in (known["hr"] > 1, known["hr"] < 1))
    few = f" With only {len(known)} cohorts their variation is poorly known, which makes the pooled interval wide." * (
        len(known) < _FEW_COHORTS
    )
    return (
        f"The ratio is above 1 in {(known['hr'] > 1).sum()} of {len(known)} cohorts. Taken singly at "
        f"p < {SIGNIFICANT}, outcome is worse in {worse} and better in {better}.{few}"
    )


def agreement(one: OneAnalysis) -> list[Finding]:
    """Say whether the cohorts agree, and what a new one may show."""
    between, known = one.between, one.cohorts.dropna(subset="hr")
    if len(known) < 2:
        return []
    if between.Q_p < SIGNIFICANT:
        start = "No, they differ by more than chance"
    elif between.i2 >= _SUBSTANTIAL_I2:
        start = "Unclear, they may differ"
    else:
        start = "They differ no more than chance would explain"
    new = ""
    if np.isfinite(between.prediction_lower):
        new = f"; a new cohort's true ratio may lie from {_limits(between.prediction_lower, between.prediction_upper)}"
    headline = (
        f"{start}: their ratios run from {_limits(known['hr'].min(), known['hr'].max())} (I² {between.i2:.0f}%){new}."
    )
    detail = f"Q is {between.Q:.2f} ({p_value(between.Q_p)}), and tau² is {number(between.tau2)}."
    detail += " So few cohorts can hide real differences." * (len(known) < _FEW_COHORTS)
    return [Finding(headline, detail, "Do the cohorts agree?")]


def robustness(one: OneAnalysis) -> list[Finding]:
    """Say whether the verdict survives the loss of any one cohort."""
    without = one.without
    if len(without) < 3:
        return []
    changing = without[(without["p"] < SIGNIFICANT) != is_clear(one)]
    if changing.empty:
        start = "No, the answer is the same"
    elif is_clear(one) and len(changing) == len(without):
        start = "It needs them all, as the interval includes 1 without any one"
    elif is_clear(one):
        which = "any of " * (len(changing) > 1) + listing(changing["without"], 3)
        start = f"Partly, the interval includes 1 without {which}"
    else:
        start = f"Perhaps, the interval excludes 1 without {listing(changing['without'], 3)}"
    headline = f"{start}: leaving out each in turn gives {_limits(without['hr'].min(), without['hr'].max())}."
    told = [f"{shorten(r.without, 30)} {interval(r.hr, r.lower, r.upper)}" for r in without.head(8).itertuples()]
    return [Finding(headline, f"Without {all_of(told)}.", "Does the answer rest on one cohort?", "leave_one_out")]


def _limits(lower: float, upper: float) -> str:
    return " to ".join(f"{end:.2f}" if 0.095 <= end < 100 else number(end) for end in (lower, upper))
