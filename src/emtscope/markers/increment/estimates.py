"""The rows of one form of a marker in the table of its increment."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.core.notes import Note, caution
from emtscope.core.wording import count, shorten
from emtscope.markers.increment.risk_models import STATISTICS, Prediction, Timeline
from emtscope.markers.increment.risk_tables import calibration_test
from emtscope.outcomes.regression import CoxModel
from emtscope.report.parts import SIGNIFICANT

_MOST_FAILING = 0.1


def model_tests(base: CoxModel, new: CoxModel, label: str, notes: list[Note]) -> dict[str, float | np.ndarray]:
    """Give the marker's hazard ratio with its limits, and the likelihood-ratio and proportional-hazards tests."""
    own = new.terms.iloc[len(base.terms) :]
    chisq, df = max(2 * (new.fit.loglik - base.fit.loglik), 0), new.df - base.df
    proportional = new.proportional_hazards["p"].iloc[-2]
    if proportional < SIGNIFICANT:
        notes.append(
            caution(
                "non-proportional-hazards",
                f"The effect of {label} may change with time, which violates the proportional-hazards assumption "
                "(ph_p).",
            )
        )
    if len(own) == 1 and pd.notna(reference := own["reference"].iloc[0]):
        notes.append(
            Note(
                "reference-level",
                f"The hazard ratio is that of {shorten(own['term'].iloc[0])} against {shorten(reference)}.",
            )
        )
    ratio = own[["hr", "lower", "upper"]].to_numpy(float)[0] if len(own) == 1 else np.full(3, np.nan)
    return {"hr": ratio, "lr_chisq": chisq, "lr_df": df, "lr_p": chdtrc(df, chisq), "ph_p": proportional}


def moves(base: Prediction, new: Prediction, cells: pd.DataFrame, timeline: Timeline) -> dict[str, float]:
    """Give the shares of tied pairs, the patients who change category, and the tests of calibration."""
    calibration = calibration_test(cells, timeline)
    return {
        "tied_base": base.tied, "tied_new": new.tied,
        "moved_up": (new.category > base.category).sum(), "moved_down": (new.category < base.category).sum(),
        "calibration_p_base": calibration["p_base"], "calibration_p_new": calibration["p_new"],
    }  # fmt: skip


def with_limits(
    estimates: Sequence[float], drawn: np.ndarray | None, label: str, notes: list[Note]
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Give the ``STATISTICS`` with percentile limits and corrected for optimism; count resamples that went wrong."""
    table = pd.DataFrame({"statistic": STATISTICS, "estimate": estimates}).assign(
        lower=np.nan, upper=np.nan, corrected=np.nan
    )
    if drawn is None:
        return table, {}
    good = drawn[np.isfinite(drawn).all(axis=(1, 2))]
    failed, diverged = len(drawn) - len(good), int(good[:, 0, -1].sum())
    trusted = failed <= _MOST_FAILING * len(drawn)
    if trusted:
        table["lower"], table["upper"] = np.quantile(good[:, 0, :-1], [0.025, 0.975], axis=0)
        table["corrected"] = table["estimate"] - (good[:, 0, :-1] - good[:, 1, :-1]).mean(axis=0)
    if failed:
        said = (
            f"For {label}, {failed:,} of {count(len(drawn), 'resample')} failed: they had no event, nobody followed "
            "past the horizon, or a constant marker."
        )
        notes.append(
            Note("resamples-failed", f"{said} They were left out.")
            if trusted
            else caution("no-limits", f"{said} So no limits are given.")
        )
    if diverged:
        notes.append(
            Note(
                "resamples-diverged",
                f"For {label}, a coefficient was infinite in {count(diverged, 'resample')}; the limiting risks were "
                "used.",
            )
        )
    return table, {"resamples_failed": failed, "resamples_diverged": diverged}
