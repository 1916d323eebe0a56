"""A marker's hazard ratio, increment and accuracy at each of many cuts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count
from emtscope.markers.accuracy.models import LatentClassInputs
from emtscope.markers.accuracy.posterior import sample
from emtscope.markers.cutpoints.search import Search
from emtscope.markers.increment.resampling import Resampler
from emtscope.markers.increment.risk_models import STATISTICS, Prediction
from emtscope.markers.marker import Marker
from emtscope.stats.cox import hazard_ratios

_CUTS_A_CHUNK = 10
_AT_HORIZON = ["nri_event", "nri_nonevent", "idi", "auc_new"]


def spaced(items: np.ndarray, most: int, needed: int) -> np.ndarray:
    """Thin rising integers evenly to about ``most``, keeping the one that is ``needed``."""
    return np.union1d(items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)], [needed])


def increment_by_cut(
    search: Search, marker: Marker, cuts: np.ndarray, risk_cuts: np.ndarray, resampler: Resampler, horizon: bool
) -> pd.DataFrame:
    """Add the marker at each cut to the base model; measures of risk need a ``horizon``."""
    shared = (search, marker, risk_cuts, search.timeline.predict(search.base, search.x, risk_cuts))
    chunks = [cuts[start : start + _CUTS_A_CHUNK] for start in range(0, len(cuts), _CUTS_A_CHUNK)]
    rows = np.concatenate(resampler.map(_fit_cuts, shared, chunks, len(search.values)))
    positives, events, coef, se, chisq = rows[:, :5].T
    hr, lower, upper = hazard_ratios(coef, se)
    table = pd.DataFrame({
        "cut": cuts, "n_positive": positives.astype(int), "events_positive": events.astype(int), "coef": coef,
        "hr": hr, "lower": lower, "upper": upper, "lr_chisq": chisq, "lr_p": chdtrc(1, chisq),
    })  # fmt: skip
    return table.join(pd.DataFrame(rows[:, 5:], columns=STATISTICS)[["c_new", "c_gain", *_AT_HORIZON * bool(horizon)]])


def _fit_cuts(shared: tuple[Search, Marker, np.ndarray, Prediction], cuts: np.ndarray) -> np.ndarray:
    search, marker, risk_cuts, base = shared
    timeline, rows = search.timeline, []
    x, start = np.column_stack([search.x, search.values]), np.append(search.base.start, 0)
    for cut in cuts:
        x[:, -1] = positive = marker.is_positive(search.values, cut)
        model = timeline.fit(x, start)
        fit, start = model.fit, model.start
        coef, chisq = fit.coef[-1] if np.isfinite(fit.se[-1]) else np.nan, 2 * (fit.loglik - search.base.fit.loglik)
        useless = fit.aliased[-1] or (marker.stated and fit.coef[-1] < 0)
        new = base if useless else timeline.predict(model, x, risk_cuts)
        counts = positive.sum(), timeline.event[positive].sum()
        rows.append((*counts, coef, fit.se[-1], max(chisq, 0), *timeline.compare(base, new)))
    return np.array(rows)


def accuracy_by_cut(
    inputs: LatentClassInputs, cuts: np.ndarray, dependent: Sequence[str], resampler: Resampler, notes: list[Note]
) -> pd.DataFrame:
    """Give the marker's sensitivity and specificity with their limits; NaN where the sampler failed."""
    loaded, *others = inputs.structures(dependent).values()
    if others:
        raise InputError(
            f"All cuts use one model of dependence: {option('dependent')} takes none, all or a list of tests."
        )
    columns = [f"{kind}{part}" for kind in ("se", "sp") for part in ("", "_lower", "_upper")]
    table = pd.DataFrame(resampler.map(_sample_cut, (inputs, loaded), cuts.tolist()), columns=columns)
    if failed := table["se"].isna().sum():
        notes.append(
            caution("sampler-failed", f"The sampler failed at {count(failed, 'cut')}, whose accuracy is left out.")
        )
    return table.assign(cut=cuts)


def _sample_cut(shared: tuple[LatentClassInputs, np.ndarray], cut: float) -> np.ndarray:
    inputs, loaded = shared
    posterior = sample(inputs.spec(cut, loaded), inputs.ess, inputs.seed)
    found = posterior.summarise(posterior.values[:, [1, 1 + len(inputs.tests)]])
    return found[["mean", "lower", "upper"]].to_numpy().ravel()
