"""The range of each parameter, with thresholds by RACIPE's half-functional rule, and models drawn from them."""

from dataclasses import dataclass
from math import prod

import numpy as np
import pandas as pd

from emtscope.circuits.network import ACTIVATES, DEGRADES, INHIBITS, STABILISES, Network
from emtscope.core.errors import InputError
from emtscope.core.spelling import option

Span = tuple[float, float]
HIGHEST_HILL = 12
HIGHEST_FOLD = 1e6
WIDEST_DEGRADATION = 1_000
_THRESHOLD_SPAN = (0.02, 1.98)
_LOWEST_THRESHOLD = 0.01
_DRAWS = 2**18
_BINS_A_LINK = 500


@dataclass(frozen=True)
class Spans:
    """The ranges that all genes and links share; ``shrink`` narrows all but the Hill exponent's about their centres."""

    production: Span = (1, 100)
    degradation: Span = (0.1, 1)
    hill: Span = (1, 6)
    fold: Span = (1, 100)
    shrink: float = 1

    def __post_init__(self) -> None:
        bounds = {"production": (1e-9, 1e9), "degradation": (1e-9, 1e9), "hill": (1, HIGHEST_HILL)}
        for name, (least, most) in (bounds | {"fold": (1, HIGHEST_FOLD)}).items():
            if np.shape(getattr(self, name)) != (2,):
                raise InputError(f"{option(name)} takes a lowest and a highest value, such as (1, 6).")
            low, high = getattr(self, name)
            if not least <= low <= high <= most:
                raise InputError(
                    f"{option(name)} must run upward within {least:g} to {most:g}, not {low:g} to {high:g}."
                )
        if any(end % 1 for end in self.hill):
            raise InputError(f"{option('hill')} takes whole numbers.")
        if not 0 < self.shrink <= 1:
            raise InputError(f"{option('shrink')} must be above 0 and at most 1, not {self.shrink:g}.")

    @property
    def degradation_fold(self) -> Span:
        """The fold changes of links that act on degradation: by default 1 to 10, as in sRACIPE."""
        return self.fold[0] ** 0.5, self.fold[1] ** 0.5

    def shrunk(self, span: Span) -> Span:
        """Narrow a range."""
        cut = (1 - self.shrink) * (span[1] - span[0]) / 2
        return span[0] + cut, span[1] - cut


def half_functional_ranges(network: Network, spans: Spans) -> pd.DataFrame:
    """Give the ``minimum`` and ``maximum`` of each parameter, such that a link is active in about half the models."""
    around = np.array(spans.shrunk(_THRESHOLD_SPAN))[:, None]
    decades, raised = _decades(network, spans)
    ends = np.empty((2, len(network.parameter_names)))
    production, degradation, threshold, hill, fold = network.split(ends)
    production[:] = np.outer(spans.shrunk(spans.production), 10**raised)
    threshold[:] = around * 10 ** (decades + raised)[network.source]
    degradation.T[:], hill.T[:], fold.T[:] = spans.shrunk(spans.degradation), spans.hill, spans.shrunk(spans.fold)
    fold.T[network.on_degradation] = spans.shrunk(spans.degradation_fold)
    return pd.DataFrame(ends.T, pd.Index(network.parameter_names, name="parameter"), ["minimum", "maximum"])


def median_levels(network: Network, spans: Spans) -> np.ndarray:
    """Give each gene's median level, about which the thresholds of its outgoing links are drawn."""
    return 10 ** np.add(*_decades(network, spans))


def _decades(network: Network, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Give log10 of each gene's median level, and the decades by which its production is raised."""
    decades = _log_medians(network, spans) / np.log(10)
    # Production and thresholds of a gene with many regulators are raised, so that six decimals can hold them.
    raised = np.maximum(0, np.ceil(np.log10(_LOWEST_THRESHOLD / spans.shrunk(_THRESHOLD_SPAN)[0]) - decades))
    if (size := np.maximum(raised, decades)).max() > 280:
        raise too_many_regulators(network, int(size.argmax()))
    return decades, raised


def too_many_regulators(network: Network, gene: int) -> InputError:
    """Refuse a gene whose level floating point cannot hold."""
    return InputError(
        f"The {np.count_nonzero(network.target == gene):,} regulators of {network.genes[gene]} in {network.name} can "
        f"change its level by more than a computer's numbers hold. Remove links or lower {option('fold')}."
    )


def draw_models(network: Network, ends: np.ndarray, uniform: np.ndarray) -> np.ndarray:
    """Turn uniform numbers, a row a model, into parameters between the two rows of ``ends``."""
    low, high = ends.copy()
    network.split(high)[3][:] += 1
    parameters = low + (high - low) * uniform
    *_, hill, fold = network.split(parameters)
    np.minimum(np.floor(hill), network.split(ends[1])[3], out=hill)
    np.reciprocal(fold, out=fold, where=~network.activates)
    return parameters


def _log_medians(network: Network, spans: Spans) -> np.ndarray:
    """Give each gene's median level if its regulators were themselves unregulated.

    The links' factors are independent, so the distribution of their product is a convolution of their logarithms'.
    Unlike a sample for each gene, that gives genes with the same inputs the same range, whatever the seed.
    """
    rng = np.random.default_rng(0)

    def draw(span: Span) -> np.ndarray:
        return rng.uniform(*spans.shrunk(span), _DRAWS)

    level, fold = draw(spans.production) / draw(spans.degradation), draw(spans.fold)
    hill = rng.integers(int(spans.hill[0]), int(spans.hill[1]) + 1, _DRAWS)
    bound = (level / (np.median(level) * draw(_THRESHOLD_SPAN))) ** hill
    top = level.max()
    drops = -np.log([level / top, (1 / fold + bound) / (1 + bound), (1 + bound / fold) / (1 + bound)])
    width = max(drops.max(), 1e-9) / _BINS_A_LINK
    effect = np.where(network.on_degradation, network.kind, 2 - network.activates)
    inputs = [
        np.bincount(network.target[effect == kind], minlength=len(network.genes))
        for kind in (ACTIVATES, INHIBITS, STABILISES, DEGRADES)
    ]
    # A link that slows degradation lifts the level; it counts as the highest lift and a drop from there.
    lift = 1.0
    if network.on_degradation.any():
        fold = draw(spans.degradation_fold)
        lift = fold.max()
        drops = np.vstack([drops, np.log([lift * (1 + bound / fold) / (1 + bound), (1 + bound * fold) / (1 + bound)])])
    kinds, kind = np.unique(np.transpose(inputs), axis=0, return_inverse=True)
    bins = 2 ** int(np.ceil(np.log2((kinds.sum(axis=1).max() + 1) * (_BINS_A_LINK + 1))))
    alone, *factors = (np.fft.rfft(np.bincount(np.rint(drop / width).astype(int)) / _DRAWS, bins) for drop in drops)
    medians = [
        np.interp(0.5, np.fft.irfft(prod(map(pow, factors, counts), start=alone)).cumsum(), np.arange(bins) + 0.5)
        for counts in kinds
    ]
    return np.log(top) + inputs[2] * np.log(lift) - width * np.array(medians)[kind.ravel()]
