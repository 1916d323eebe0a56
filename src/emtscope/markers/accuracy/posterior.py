"""Sample one latent-class model until its chains agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy.special import ndtr, ndtri

from emtscope.core.parallel import chunk_rng, stop_if_abandoned
from emtscope.markers.accuracy.hamiltonian import Target, run_chain
from emtscope.markers.accuracy.latent_class import build_model
from emtscope.markers.accuracy.priors import Priors

GOOD_RHAT = 1.01
FEWEST_EFFECTIVE = 400
"""Below this, R-hat and 95% limits cannot be trusted."""
_CHAINS = 4
# Draws a chain, and the most steps a draw, of each round of warm-up.
_WARM_UP = ((40, 16), (50, 32), (80, 64), (120, 128))
_MOST_STEPS = 256
# For each effective draw asked for. Most models then need their diagnostics only once.
_FIRST_DRAWS = 1.6
# For each effective draw asked for: the most draws, and the most work, counted in steps of a small model.
_PATIENCE = (50, 2000)
_ENOUGH = 0.25
"""Having done this share of that work, converged chains may stop at this share of the draws asked for."""
_TERMS_A_STEP = 10_000
_FAIR_TRIAL = 16_000
"""No model fails with fewer draws, however costly."""
_LEFT_BEHIND = 10
_WORK_AT_ONCE = 30_000
"""A chain can be stopped after this much work, which takes a fraction of a second."""


@dataclass(frozen=True)
class ModelSpec:
    """What defines one posterior."""

    counts: np.ndarray
    """Of ``all_patterns``."""
    priors: Priors
    loaded: np.ndarray
    above_chance: Sequence[int]
    """The tests whose sensitivity and specificity must add up to over 1."""


@dataclass(frozen=True)
class Posterior:
    """Draws by chain, draw and parameter, on the model's own scale, and how far they can be trusted."""

    draws: np.ndarray
    probabilities: int
    """How many of the parameters are probits."""
    rhat: np.ndarray
    ess: np.ndarray

    @property
    def converged(self) -> bool:
        """Whether the chains agree and are long enough."""
        return bool((self.rhat < GOOD_RHAT).all() and (self.ess >= FEWEST_EFFECTIVE).all())

    @property
    def values(self) -> np.ndarray:
        """A row a draw: the prevalence, sensitivities, specificities and loadings."""
        flat = self.draws.reshape(-1, self.draws.shape[2])
        return np.hstack([ndtr(flat[:, : self.probabilities]), flat[:, self.probabilities :]])

    def summarise(self, values: np.ndarray) -> pd.DataFrame:
        """Give the mean, 95% limits, median and spread of each column; NaN unless the chains converged."""
        lower, median, upper = np.quantile(values, [0.025, 0.5, 0.975], axis=0)
        found = {
            "mean": values.mean(axis=0),
            "lower": lower,
            "upper": upper,
            "median": median,
            "sd": values.std(axis=0),
        }
        return pd.DataFrame(found) * (1 if self.converged else np.nan)


def sample(spec: ModelSpec, ess: int, seed: int) -> Posterior:
    """Draw until R-hat is good and every parameter has ``ess`` effective draws, or the work allowed is spent."""
    rng, target = chunk_rng(seed), _target(spec)
    model = target.model
    cost = 1 + len(model.nodes) * (spec.loaded.sum(axis=1) @ [len(set(row)) for row in model.group]) / _TERMS_A_STEP
    chains = _Chains(target, _starts(spec, rng), rng, cost)
    for length, most_steps in _WARM_UP:
        chains.adapt(*chains.run(length, most_steps, tuning=True))
    chains.run(50, _MOST_STEPS, tuning=True)
    draws, length, retuned = (
        np.empty((_CHAINS, 0, len(target.mirror))),
        max(int(_FIRST_DRAWS * ess) // _CHAINS, 250),
        False,
    )
    most_draws, most_work = (max(ess, 2000) * allowed for allowed in _PATIENCE)
    while True:
        more, densities = chains.run(length, _MOST_STEPS, tuning=False)
        loadings = np.arange(more.shape[2]) >= len(target.shapes)
        draws = np.concatenate([draws, np.where(loadings, np.logaddexp(0, more), more)], axis=1)
        by_parameter, done = draws.transpose(2, 0, 1), draws.shape[1]
        with np.errstate(divide="ignore", invalid="ignore"):
            found = Posterior(draws, len(target.shapes), array_stats.rhat(by_parameter), array_stats.ess(by_parameter))
        least = np.nan_to_num(found.ess, nan=1).min()
        spent = max(_CHAINS * done / most_draws, cost * chains.steps / most_work)
        wanted = ess if spent < _ENOUGH else ess * _ENOUGH
        if (found.converged and (least >= wanted or spent >= 1)) or (spent >= 1 and _CHAINS * done >= _FAIR_TRIAL):
            return found
        if least < 0.1 * _CHAINS * done and not retuned:
            # The warm-up was too short for this posterior, so these draws serve as more of it. A curved
            # ridge also takes longer paths.
            chains.adapt(more, densities)
            chains.reach *= 3
            chains.run(100, _MOST_STEPS, tuning=True)
            draws, retuned = draws[:, :0], True
        else:
            length = int(done * np.clip(1.15 * wanted / least - 1, 0.2 if found.converged else 0.5, 1))


class _Chains:
    def __init__(self, target: Target, starts: np.ndarray, rng: np.random.Generator, cost: float) -> None:
        self._target, self._at, self._rng, self._cost = target, starts, rng, cost
        self._covariance, self._step = 0.3**2 * np.eye(starts.shape[1]), 3 / np.sqrt(9 + target.model.counts.sum())
        self.steps, self.reach = 0, np.pi / 2

    def run(self, length: int, most_steps: int, *, tuning: bool) -> tuple[np.ndarray, np.ndarray]:
        kicks = self._rng.standard_normal((_CHAINS, length, self._at.shape[1])) @ np.linalg.cholesky(self._covariance).T
        chances = self._rng.random((_CHAINS, length, 4))
        runs = (self._follow(*chain, most_steps, tuning) for chain in zip(self._at, kicks, chances, strict=True))
        draws, densities, step, taken = map(np.array, zip(*runs, strict=True))
        self._at, self._step = draws[:, -1].copy(), float(np.median(step))
        self.steps += taken.sum()
        return draws, densities

    def _follow(
        self, at: np.ndarray, kicks: np.ndarray, chances: np.ndarray, most_steps: int, tuning: bool
    ) -> tuple[np.ndarray, np.ndarray, float, int]:
        draws, densities, step, taken = np.empty(kicks.shape), np.empty(len(kicks)), self._step, 0
        at_once = 1 + int(_WORK_AT_ONCE / (self._cost * most_steps))
        for done in range(0, len(kicks), at_once):
            stop_if_abandoned()
            part, tuned = slice(done, done + at_once), (step, self.reach, most_steps, tuning)
            draws[part], densities[part], step, steps = run_chain(
                self._target, at, self._covariance, kicks[part], chances[part], *tuned, done
            )
            at, taken = draws[part][-1], taken + steps
        return draws, densities, step, taken

    def adapt(self, draws: np.ndarray, densities: np.ndarray) -> None:
        """Learn the posterior's shape, and restart any chain that is stuck on a negligible peak."""
        settled, size = draws.shape[1] // 3, draws.shape[2]
        height = densities[:, settled:].mean(axis=1)
        behind = height < height.max() - _LEFT_BEHIND - np.sqrt(size)
        self._at[behind] = self._at[height.argmax()]
        seen = draws[~behind, settled:].reshape(-1, size)
        found, doubt = np.cov(seen.T), size / (size + len(seen)) * min(1, 5 * size / len(seen))
        found += doubt * np.diag(np.diag(found)) + 1e-6 * self._covariance
        # Keep the step as long as it was along the direction that has narrowed most.
        self._step = min(self._step * np.sqrt((np.diag(self._covariance) / np.diag(found)).max()), 0.5)
        self._covariance = found


def _target(spec: ModelSpec) -> Target:
    model, priors, k = build_model(spec.counts, spec.loaded), spec.priors.all, spec.loaded.shape[1]
    unit = np.eye(len(priors) + spec.loaded.sum())
    limits = [(unit[i], ndtri(prior.low)) for i, prior in enumerate(priors) if prior.low > 0]
    limits += [(-unit[i], -ndtri(prior.high)) for i, prior in enumerate(priors) if prior.high < 1]
    limits += [(unit[1 + j] + unit[1 + k + j], 0) for j in spec.above_chance]
    mirror, both = np.arange(len(unit)), model.loading[:, spec.loaded.all(axis=0)]
    mirror[1 : len(priors)], mirror[both] = np.roll(mirror[1 : len(priors)], k), both[::-1]
    return Target(
        model,
        np.array([(prior.a, prior.b) for prior in priors], dtype=float),
        np.array([wall for wall, _ in limits]).reshape(-1, len(unit)),
        np.array([floor for _, floor in limits], dtype=float),
        mirror,
    )


def _starts(spec: ModelSpec, rng: np.random.Generator) -> np.ndarray:
    """Spread the chains over what the priors allow; where they are silent, tests start as useful ones."""
    priors, k = spec.priors.all, spec.loaded.shape[1]
    shares = rng.uniform(0.05, 0.95, (len(priors), _CHAINS))
    shares[0] = np.linspace(0.15, 0.85, _CHAINS)
    silent = [i for i, prior in enumerate(priors) if i and not prior.informative]
    shares[silent] = 0.55 + 0.4 * shares[silent]
    values = np.array([prior.quantile(share) for prior, share in zip(priors, shares, strict=True)]).clip(1e-9, 1 - 1e-9)
    for j in spec.above_chance:
        pair, best = [1 + j, 1 + k + j], np.array([[priors[1 + j].high], [priors[1 + k + j].high]])
        # Go from a point below chance most of the way to the best test that the priors allow.
        short = 1 - values[pair].sum(axis=0)
        values[pair] += (best - values[pair]) * np.where(short >= 0, (1 + short / (best.sum() - 1 + short)) / 2, 0)
    return np.vstack([ndtri(values), rng.uniform(-2, 0.5, (spec.loaded.sum(), _CHAINS))]).T.copy()
