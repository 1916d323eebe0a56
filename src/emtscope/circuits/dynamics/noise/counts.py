"""Shares and switching rates with their standard errors, from sums that can be added up as cells pass."""

from typing import NamedTuple

import numpy as np
import pandas as pd

_TOP, _BOTTOM = 1, 2
_RELAXATION_TIMES = 3
_FEWEST_SWITCHES = 10
_UNSEEN = 3
"""No event in a time bounds the rate by this over that time, with 95% confidence."""


class Counts(NamedTuple):
    """Sums over cells or models, along the last axis, for each noise level and state, or pair of states."""

    shares: np.ndarray
    rates: np.ndarray

    @classmethod
    def of(cls, late: np.ndarray, stays: np.ndarray, switches: np.ndarray) -> "Counts":
        """Give each unit's own terms, from its time in each state, late and in all, and from its switches."""
        return cls(_terms(late, late.sum(axis=-1, keepdims=True)), _terms(switches, stays[..., None]))

    def plus(self, other: "Counts") -> "Counts":
        """Add further cells or models."""
        return Counts(self.shares + other.shares, self.rates + other.rates)

    def regrouped(self, group: np.ndarray, groups: int) -> "Counts":
        """Turn models' sums over their cells into a sum over models, with each state counted under its ``group``."""
        member = np.eye(groups)[group]
        late, stays = (
            np.einsum("mlk,mkg->mlg", t, member) for t in (self.shares[..., _TOP], self.rates[..., 0, _BOTTOM])
        )
        switches = np.einsum("mlkh,mkg->mlgh", np.einsum("mlkj,mjh->mlkh", self.rates[..., _TOP], member), member)
        return Counts(*(part.sum(axis=0) for part in Counts.of(late, stays, switches)))

    def share_columns(self) -> dict[str, np.ndarray]:
        """Give ``share`` and ``se``."""
        return dict(zip(("share", "se"), _quotient(self.shares), strict=True))

    def rate_columns(self) -> dict[str, np.ndarray]:
        """Give the rates. Where no switch was seen there is only an ``upper_bound``."""
        switches, time, (rate, se) = self.rates[..., _TOP], self.rates[..., _BOTTOM], _quotient(self.rates)
        seen, bound = switches > 0, _UNSEEN / np.where(time > 0, time, np.nan)
        return {
            "switches": switches.round().astype(int),
            "time": time.round(6),
            "rate": np.where(seen, rate, np.nan),
            "se": np.where(seen, se, np.nan),
            "upper_bound": np.where(seen, np.nan, bound),
        }

    def stationary(self, unwatched: float) -> np.ndarray:
        """Tell whether cells switch fast enough to have forgotten their start in the time before shares are taken."""
        rates = np.nan_to_num(_quotient(self.rates)[0])
        generator = rates - np.eye(rates.shape[-1]) * rates.sum(axis=-1, keepdims=True)
        relaxation = np.sort(-np.linalg.eigvals(generator).real, axis=-1)[..., 1]
        enough = self.rates[..., _TOP].sum(axis=(-1, -2)) >= _FEWEST_SWITCHES
        return enough & (relaxation * unwatched >= _RELAXATION_TIMES)


def long_table(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Give a row for each entry of arrays that broadcast together."""
    return pd.DataFrame(dict(zip(columns, map(np.ravel, np.broadcast_arrays(*columns.values())), strict=True)))


def _terms(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    top, bottom = np.broadcast_arrays(top.astype(float), bottom)
    return np.stack([np.ones_like(top), top, bottom, top * top, top * bottom, bottom * bottom], axis=-1)


def _quotient(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the quotient of two sums, and its standard error across the units."""
    units, top, bottom, top_top, top_bottom, bottom_bottom = np.moveaxis(sums, -1, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = top / bottom
        scatter = np.maximum(top_top - 2 * quotient * top_bottom + quotient**2 * bottom_bottom, 0)
        return quotient, np.where(units > 1, np.sqrt(scatter * units / (units - 1)) / bottom, np.nan)
