"""From the votes of the pairs that a sample has to its call."""

import math

import numpy as np

from emtscope.core.spelling import either, option
from emtscope.pairs.signature import Signature, vote_matrix
from emtscope.pairs.threshold import best_threshold, threshold_for_share

LEAST_COVERAGE = 0.2
MANY_PAIRS = 30
"""With fewer pairs, ties are commonplace."""
# Sums are rounded, so that weights which add up to the threshold reach it.
_DECIMALS = 12


def predict_option(keyword: str, value: object = None) -> str:
    """Name an option together with its command, since a study applies signatures too but lacks it."""
    spelt = option(keyword, value)
    return either(f"'pairs predict {spelt}'", f"predict_risk({spelt})")


class CallRule:
    """Turns the margins of a sample's pairs into its call."""

    def __init__(self, signature: Signature, given: float | None) -> None:
        self._signature, self._given = signature, given
        self._weights = np.array([1 if pair.weight is None else pair.weight for pair in signature.pairs])
        self._known: dict[bytes, float] = {}
        self.training = vote_matrix(signature.patients, len(signature.pairs))

    def source(self, usable: np.ndarray) -> str:
        """Say where the threshold for these pairs comes from."""
        signature = self._signature
        if self._given is not None:
            return "given"
        if signature.threshold is None:
            return "none" if signature.weighted else "half"
        if usable.all() or not signature.patients:
            return "saved"
        return "refitted" if signature.leads else "share"

    def threshold(self, usable: np.ndarray) -> float:
        """Give the threshold for these pairs."""
        source, pairs, key = self.source(usable), int(usable.sum()), np.packbits(usable).tobytes()
        fixed = {"given": self._given, "saved": self._signature.threshold, "half": math.ceil(pairs / 2), "none": np.nan}
        if (threshold := fixed.get(source)) is not None:
            return threshold
        if key not in self._known:
            votes = self.training[:, usable].sum(axis=1)
            if source == "refitted":
                self._known[key] = best_threshold(votes, np.array(self._signature.leads), pairs)
            else:
                high_risk = np.sum(self.training.sum(axis=1) >= self._signature.threshold)
                self._known[key] = threshold_for_share(votes, int(high_risk), pairs)
        return self._known[key]

    def judge(self, margin: np.ndarray, found: np.ndarray) -> tuple[float, str | None, int, float, str]:
        """Give a row of ``Risk.table``, from each pair's ``high`` less its ``low`` and the cohort's pairs."""
        usable = np.isfinite(margin)
        pairs = int(usable.sum())
        if usable.mean() < LEAST_COVERAGE:
            return np.nan, None, pairs, np.nan, "under a fifth of the pairs have values"
        if pairs >= MANY_PAIRS and 2 * np.sum(margin == 0) > pairs:
            return np.nan, None, pairs, np.nan, "most pairs are tied, as in a failed or very shallow sample"
        votes, threshold = round(float(self._weights[margin > 0].sum()), _DECIMALS), self.threshold(usable)
        if np.isnan(threshold):
            return votes, None, pairs, threshold, f"weighted pairs have no threshold; see {predict_option('threshold')}"
        # A given threshold is meant for the pairs that the data have, and a saved one for all.
        meant = {"given": found, "saved": np.ones_like(usable)}.get(self.source(usable), usable)
        unknown = self._weights[meant & ~usable]
        least, most = (round(votes + part.sum(), _DECIMALS) for part in (unknown[unknown < 0], unknown[unknown > 0]))
        if least < threshold <= most:
            return votes, None, pairs, threshold, "the pairs without values could change the call"
        return votes, "high" if votes >= threshold else "low", pairs, threshold, ""
