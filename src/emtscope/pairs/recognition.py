"""Recognise the tumours that a signature was made from, although it holds no names."""

from hashlib import sha256

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from emtscope.pairs.signature import Signature, vote_matrix

_BEYOND_CHANCE = 1e-4


def checksums(values: np.ndarray) -> list[str]:
    """Digest each sample's values, whatever the order of its genes."""
    # Adding zero turns -0 into 0.
    ordered = (np.sort(sample[np.isfinite(sample)].astype("<f4") + np.float32(0)) for sample in values)
    return [sha256(sample.tobytes()).hexdigest()[:16] for sample in ordered]


def recognise(signature: Signature, values: np.ndarray, votes: np.ndarray, found: np.ndarray) -> pd.DataFrame:
    """Tell for each sample whether it was used in ``training``, and whether it was ``screened``.

    ``votes`` are samples by the pairs ``found``. The same values settle it. In other units or with other genes, a
    sample is known by its votes, provided that far more of the known patterns recur than would by chance.
    """
    groups = {"training": signature.patients, "screened": signature.screened}
    if not any(groups.values()):
        return pd.DataFrame(False, range(len(values)), list(groups))
    keys = checksums(values)
    known = {name: [one.checksum for one in group] for name, group in groups.items()}
    if set(keys).isdisjoint(key for group in known.values() for key in group):
        patterns = _patterns(votes)
        theirs = {name: _patterns(vote_matrix(group, len(found))[:, found]) for name, group in groups.items()}
        # A tumour that was both screened and trained on is no chance repeat.
        tumours = {
            checksum or (name, i): pattern
            for name in groups
            for i, (checksum, pattern) in enumerate(zip(known[name], theirs[name], strict=True))
        }
        if _recur(set(patterns), pd.Series(tumours.values())):
            keys, known = patterns, theirs
    return pd.DataFrame({name: pd.Index(keys).isin(group) for name, group in known.items()})


def _patterns(votes: np.ndarray) -> list[str]:
    return [row.tobytes().hex() for row in np.packbits(votes, axis=1)]


def _recur(patterns: set[str], known: pd.Series) -> bool:
    """Test against the chance that a new tumour repeats a known pattern: about how often the known ones do."""
    chance = min((known.duplicated(keep=False).sum() + 3) / len(known), 1)
    again = len(patterns.intersection(known))
    return bool(again and bdtrc(again - 1, len(patterns), chance) < _BEYOND_CHANCE)
