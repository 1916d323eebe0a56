"""From the votes of the pairs that a sample has to its call."""

import math

import numpy as np

from emtscope.core.spelling import either, option
from emtscope.pairs.signature import Platform, Signature, vote_matrix
from emtscope.pairs.threshold import best_threshold, threshold_for_share

LEAST_COVERAGE = 0.2
MANY_PAIRS = 30
"""With fewer pairs, ties are commonplace."""
UNCALIBRATED = "uncalibrated"
# Sums are rounded, so that weights which add up to the threshold reach it.
_DECIMALS = 12


def predict_option(keyword: str, value: object = None) -> str:
    """Name an option together with its command, since a study applies signatures too but lacks it."""
    spelt = option(keyword, value)
    return either(f"'pairs predict {spelt}'", f"predict_risk({spelt})")


def calibrate_command() -> str:
    """Name the way to calls on a new platform."""
    return either("'pairs calibrate'", "calibrate_signature")


class CallRule:
    """Turns the margins of a sample's pairs into its call, on one ``platform``.

    None stands for one that the signature does not know, on which it calls only if its threshold holds ``anywhere``.
    """

    def __init__(self, signature: Signature, given: float | None, platform: Platform | None, *, anywhere: bool) -> None:
        self._anywhere = anywhere
        self._signature, self._given, self._platform = signature, given, platform
        self._weights, self._known = signature.weights, dict[bytes, float]()
        self.known_pairs = np.ones(len(signature.pairs), dtype=bool)
        """Those on which the threshold was set."""
        self._share, self._votes = signature.high_risk_share, vote_matrix(signature.patients, len(signature.pairs))
        if platform is not None and platform.votes:
            self._share, self.known_pairs = platform.share, np.array(list(platform.votes[0])) != "-"
            self._votes = np.array([list(own) for own in platform.votes]) == "1"

    def source(self, usable: np.ndarray) -> str:
        """Say where the threshold for these pairs comes from."""
        signature = self._signature
        if self._given is not None:
            return "given"
        if self._platform is None and not self._anywhere:
            return UNCALIBRATED
        if self._platform is not None and self._platform.votes:
            return "calibrated"
        if signature.threshold is None:
            return "none" if signature.weighted else "half"
        if usable.all() or not signature.patients:
            return "saved"
        return "refitted" if signature.leads else "share"

    def threshold(self, usable: np.ndarray) -> float:
        """Give the threshold for these pairs."""
        usable = usable & self.known_pairs
        source, pairs, key = self.source(usable), int(usable.sum()), np.packbits(usable).tobytes()
        fixed = {"given": self._given, "saved": self._signature.threshold, "half": math.ceil(pairs / 2)}
        if (threshold := (fixed | dict.fromkeys(("none", UNCALIBRATED), np.nan)).get(source)) is not None:
            return threshold
        if key not in self._known:
            votes, high_risk = self._totals(usable), round((self._share or 0) * len(self._votes))
            if source == "refitted":
                self._known[key] = best_threshold(votes, np.array(self._signature.leads), pairs)
            elif self._signature.weighted:
                sums = np.unique(votes)
                self._known[key] = sums[threshold_for_share(np.searchsorted(sums, votes) + 1, high_risk, len(sums)) - 1]
            else:
                self._known[key] = threshold_for_share(votes, high_risk, pairs)
        return self._known[key]

    def share(self, usable: np.ndarray) -> float:
        """Give the share of high risk, by these pairs, among the tumours that the threshold was set on; or NaN."""
        if not len(self._votes) or np.isnan(threshold := self.threshold(usable)):
            return np.nan
        return float(np.mean(self._totals(usable & self.known_pairs) >= threshold))

    def _totals(self, usable: np.ndarray) -> np.ndarray:
        return (self._votes[:, usable] @ self._weights[usable]).round(_DECIMALS)

    def judge(self, margin: np.ndarray, found: np.ndarray) -> tuple[float, str | None, int, float, str]:
        """Give a row of ``Risk.table``, from each pair's ``high`` less its ``low`` and the cohort's pairs."""
        margin = np.where(self.known_pairs, margin, np.nan)
        usable = np.isfinite(margin)
        pairs = int(usable.sum())
        if usable.mean() < LEAST_COVERAGE:
            return np.nan, None, pairs, np.nan, "under a fifth of the pairs have values"
        if pairs >= MANY_PAIRS and 2 * np.sum(margin == 0) > pairs:
            return np.nan, None, pairs, np.nan, "most pairs are tied, as in a failed or very shallow sample"
        votes, threshold = round(float(self._weights[margin > 0].sum()), _DECIMALS), self.threshold(usable)
        if self.source(usable) == UNCALIBRATED:
            return (
                votes,
                None,
                pairs,
                threshold,
                "it is unlike the tumours of any platform that the threshold was set on",
            )
        if np.isnan(threshold):
            return votes, None, pairs, threshold, f"weighted pairs have no threshold; see {predict_option('threshold')}"
        # A given threshold is meant for the pairs that the data have, and a saved one for all.
        meant = {"given": found, "saved": np.ones_like(usable)}.get(self.source(usable), usable)
        unknown = self._weights[meant & ~usable]
        least, most = (round(votes + part.sum(), _DECIMALS) for part in (unknown[unknown < 0], unknown[unknown > 0]))
        if least < threshold <= most:
            return votes, None, pairs, threshold, "the pairs without values could change the call"
        return votes, "high" if votes >= threshold else "low", pairs, threshold, ""
