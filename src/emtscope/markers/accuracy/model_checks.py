"""Whether a latent-class model fits its data, and whether the data contradict its priors."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.optimize import minimize

from emtscope.core.wording import shorten
from emtscope.markers.accuracy.latent_class import Model, build_model, log_likelihood
from emtscope.markers.accuracy.patterns import all_patterns
from emtscope.markers.accuracy.posterior import ModelSpec, Posterior
from emtscope.markers.accuracy.priors import parameter_names
from emtscope.stats.multiple import holm

_CHECKED_DRAWS = 1000
_PRIOR_DRAWS = 20_000
_STARTS = 4
_WIDEST_PROBIT, _LARGEST_LOADING = 8, 5
_CONFLICT_COLUMNS = ["check", "observed", "lower", "upper", "p"]


def predicted_counts(
    spec: ModelSpec, posterior: Posterior, rng: np.random.Generator
) -> tuple[pd.DataFrame, dict[str, float]]:
    """Give each pattern's observed and predicted count; and the posterior predictive p of G-squared, and the WAIC."""
    model, counts = build_model(spec.counts, spec.loaded, unseen=True), spec.counts
    flat = posterior.draws.reshape(-1, posterior.draws.shape[2])
    draws = flat[np.linspace(0, len(flat) - 1, _CHECKED_DRAWS).astype(int)]
    shares, gradient = np.empty((len(draws), 2, len(counts))), np.empty(flat.shape[1])
    for draw, share in zip(draws, shares, strict=True):
        log_likelihood(model, draw, gradient, share)
    cells = shares.sum(axis=1).clip(1e-300)
    expected, replicated = counts.sum() * cells, rng.multinomial(int(counts.sum()), cells / cells.sum(axis=1)[:, None])
    ours, theirs = ((seen * np.log(np.maximum(seen, 1) / expected)).sum(axis=1) for seen in (counts, replicated))
    lower, upper = np.quantile(replicated, [0.025, 0.975], axis=0, method="inverted_cdf")
    table = pd.DataFrame({
        "observed": counts.astype(int), "predicted": expected.mean(axis=0), "lower": lower, "upper": upper,
        "p_condition": (shares[:, 1] / cells).mean(axis=0),
    })  # fmt: skip
    waic = -2 * counts @ (np.log(cells.mean(axis=0)) - np.log(cells).var(axis=0))
    return table, {"fit_p": (1 + (theirs >= ours).sum()) / (1 + len(draws)), "waic": waic}


def highest_likelihood(spec: ModelSpec, posterior: Posterior) -> float:
    """Climb the likelihood from a draw of each chain; the priors play no other part."""
    model, size = build_model(spec.counts, spec.loaded), posterior.draws.shape[2]
    bounds = [(-_WIDEST_PROBIT, _WIDEST_PROBIT)] * posterior.probabilities
    bounds += [(0, _LARGEST_LOADING)] * (size - len(bounds))
    options = {"ftol": 1e-13, "maxiter": 500}
    climbs = (
        minimize(_loss, start, (model,), "L-BFGS-B", jac=True, bounds=bounds, options=options)
        for start in posterior.draws[:_STARTS, -1]
    )
    return -min(climb.fun for climb in climbs)


def _loss(x: np.ndarray, model: Model) -> tuple[float, np.ndarray]:
    gradient = np.empty(len(x))
    return -log_likelihood(model, x, gradient, np.empty((2, len(model.counts)))), -gradient


def prior_conflicts(spec: ModelSpec, posterior: Posterior, tests: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Compare counts, and posterior means, with the 95% range that the priors alone allow.

    Counts are simulated with independent tests. Positive dependence leaves a test's positives as they are, and only
    brings two tests closer together, so these checks hold under every structure.
    """
    priors, names = spec.priors, [shorten(test, 30) for test in tests]
    patterns, n = all_patterns(len(tests)), int(spec.counts.sum())
    prevalence = priors.prevalence.draw(rng, _PRIOR_DRAWS)
    share = np.array([1 - prevalence, prevalence])
    positive = {
        j: np.array([1 - sp.draw(rng, _PRIOR_DRAWS), se.draw(rng, _PRIOR_DRAWS)])
        for j, (se, sp) in enumerate(zip(priors.se, priors.sp, strict=True))
        if se.informative or sp.informative
    }
    rows = []
    for j, chance in positive.items():
        simulated = rng.binomial(n, (share * chance).sum(axis=0).clip(0, 1))
        rows.append(_check(f"positives of {names[j]}", spec.counts @ patterns[:, j], simulated))
    for i, j in combinations(positive, 2):
        only = [(share * positive[a] * (1 - positive[b])).sum(axis=0) for a, b in ((i, j), (j, i))]
        first, second, _ = rng.multinomial(n, np.column_stack([*only, 1 - sum(only)]).clip(0, 1)).T
        gap = patterns[:, i] - patterns[:, j]
        rows.append(_check(f"positives of {names[i]} less those of {names[j]}", spec.counts @ gap, first - second))
        check = f"patients in whom {names[i]} and {names[j]} disagree"
        rows.append(_check(check, spec.counts @ abs(gap), first + second, too_few=False))
    for label, prior, mean in zip(parameter_names(names), priors.all, posterior.values.mean(axis=0), strict=False):
        if prior.informative and posterior.converged:
            below, limits = prior.below(mean), prior.quantile(np.array([0.025, 0.975]))
            rows.append((f"estimated {label}", mean, *limits, 2 * min(below, 1 - below)))
    table = pd.DataFrame(rows, columns=_CONFLICT_COLUMNS).astype(dict.fromkeys(_CONFLICT_COLUMNS[1:], float))
    return table.assign(p_holm=holm(table["p"].to_numpy()))


def _check(name: str, observed: float, simulated: np.ndarray, *, too_few: bool = True) -> tuple:
    above, below = (simulated >= observed).sum() + 1, (simulated <= observed).sum() + 1
    p = min((2 * min(above, below) if too_few else above) / (len(simulated) + 1), 1)
    limits = np.quantile(simulated, [0.025, 0.975] if too_few else [0, 0.95], method="inverted_cdf")
    return name, observed, limits[0] if too_few else 0, limits[1], p
