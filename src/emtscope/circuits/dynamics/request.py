"""What was asked of a network's dynamics, checked before anything is computed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, cast

import numpy as np

from emtscope.circuits.choices import RampScale
from emtscope.circuits.given import Source
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import shorten

USUAL_MOVING_MODELS = 1_000
"""When more than stable states is asked for."""
SHORTEST_TIME, LONGEST_TIME = 1e-9, 1e9
MOST_POINTS = 10_001
MOST_CELLS = 10_000_000
MOST_LEVELS = 100
HIGHEST_NOISE, HIGHEST_UNSCALED_NOISE = 10, 1e4
_NUMBER = r"(\d*\.?\d+(?:[eE][-+]?\d+)?)"
_NEEDS = {
    "points": ("course", "ramp"),
    "from_states": ("course", "ramp"),
    **dict.fromkeys(("cells", "noise_time", "look_every", "unscaled_noise", "clip_noise"), ("noise", "anneal")),
    **dict.fromkeys(("held", "ramp", "readout"), ("signal",)),
    "ramp_scale": ("ramp",),
}


class DynamicsOptions(TypedDict, total=False):
    """Keywords that ask for more than stable states; None or absent means the default."""

    course: float | None
    from_states: Source | None
    points: int | None
    noise: Sequence[float] | None
    anneal: bool | None
    cells: int | None
    noise_time: float | None
    look_every: float | None
    unscaled_noise: bool | None
    clip_noise: bool | None
    signal: str | None
    held: bool | None
    readout: str | None
    ramp: float | None
    ramp_scale: RampScale | None


@dataclass(frozen=True)
class Request:
    """Those keywords, with the meanings that ``simulate`` documents."""

    course: float | None = None
    from_states: Source | None = None
    points: int | None = None
    noise: Sequence[float] = ()
    anneal: bool = False
    cells: int | None = None
    noise_time: float | None = None
    look_every: float | None = None
    unscaled_noise: bool = False
    clip_noise: bool = False
    signal: str | None = None
    held: bool = False
    readout: str | None = None
    ramp: float | None = None
    ramp_scale: RampScale | None = None

    def __bool__(self) -> bool:
        return self.course is not None or self.noisy or self.signal is not None

    @property
    def noisy(self) -> bool:
        """Whether there are noisy cells."""
        return bool(self.noise) or self.anneal


def take_request(options: DynamicsOptions) -> Request:
    """Remove the keywords of the dynamics from ``options``, and refuse those that make no sense."""
    taken = {name: cast("dict", options).pop(name, None) for name in DynamicsOptions.__annotations__}
    taken["noise"] = taken["noise"] or None
    given = {name: value for name, value in taken.items() if value is not None and value is not False}
    for name, needs in _NEEDS.items():
        if name in given and not given.keys() & needs:
            raise InputError(f"{option(name)} needs {' or '.join(map(option, needs))}.")
    for name in sorted(given.keys() & {"course", "noise_time", "ramp"}):
        check_within(name, given[name], SHORTEST_TIME, LONGEST_TIME)
    for name, least, most in (("points", 3, MOST_POINTS), ("cells", 1, MOST_CELLS)):
        if name in given:
            check_within(name, given[name], least, most)
            if given[name] % 1:
                raise InputError(f"{option(name)} must be a whole number, not {given[name]}.")
            given[name] = int(given[name])
    if "noise" in given:
        _check_noise(given["noise"], HIGHEST_UNSCALED_NOISE if "unscaled_noise" in given else HIGHEST_NOISE)
        given["noise"] = sorted(set(map(float, given["noise"])), reverse="anneal" in given)
    return Request(**given)


def check_within(name: str, value: object, least: float, most: float) -> None:
    """Refuse an option that is no number between these two."""
    if isinstance(value, bool) or not isinstance(value, int | float | np.number) or not least <= value <= most:
        raise InputError(f"{option(name)} must be a number from {least:,g} to {most:,g}, not {shorten(value)}.")


def _check_noise(levels: Sequence[float], highest: float) -> None:
    if len(levels) > MOST_LEVELS:
        raise InputError(f"{option('noise')} takes up to {MOST_LEVELS} levels, not {len(levels):,}.")
    for level in levels:
        check_within("noise", level, 0, highest)


class SignalRange(NamedTuple):
    """A gene's name, and the lowest and highest signal."""

    name: str
    low: float
    high: float


def signal_range(text: str, usual: tuple[float, float], limits: tuple[float, float]) -> SignalRange:
    """Read ``GENE`` or ``GENE=LO-HI``."""
    name, equals, span = str(text).partition("=")
    if not equals:
        return SignalRange(name.strip(), *usual)
    if not (found := re.fullmatch(rf"\s*{_NUMBER}\s*[-,:\u2013]\s*{_NUMBER}\s*", span)):
        example = f"{shorten(name)}={usual[0]:g}-{usual[1]:g}"
        raise InputError(f"{option('signal')} takes GENE or GENE=LO-HI, as in {example}, not '{shorten(text)}'.")
    low, high = float(found[1]), float(found[2])
    if not (limits[0] <= low and 1.01 * low <= high <= limits[1]):
        raise InputError(
            f"The range of {option('signal')} must rise by 1% or more within {limits[0]:g} to {limits[1]:g}, not run "
            f"from {low:g} to {high:g}."
        )
    return SignalRange(name.strip(), low, high)
