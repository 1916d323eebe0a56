"""What the atlas says of placed samples: the labels that their neighbours vote for, and their percentiles."""

import numpy as np
import pandas as pd

from emtscope.atlas.familiarity import FAMILIAR, UNFAMILIAR
from emtscope.atlas.labels import COHORT
from emtscope.atlas.model import Atlas
from emtscope.atlas.percentiles import emt_scores
from emtscope.atlas.placing.locate import Located
from emtscope.atlas.voting import BY_VOTES, VOTERS, winners
from emtscope.cohort.model import Cohort
from emtscope.core.wording import count

_CALL_COLUMNS = ("sample", "label", "value", "votes", "voters", "accuracy", "balanced_accuracy")
_SHARE_COLUMNS = ("sample", "label", "value", "neighbours", "share", "voters", "balanced_accuracy")
_PERCENTILE_COLUMNS = ("sample", "name", "kind", "score", "percentile", "among", "n", "calibrated", "note")
_APPROXIMATE = "approximate, as the atlas has not measured it on this platform"


def described(status: pd.DataFrame) -> np.ndarray:
    """Mark the samples that are placed and of the atlas's tissue."""
    return status["verdict"].isin([FAMILIAR, UNFAMILIAR]).to_numpy()


def voted_labels(atlas: Atlas, located: Located) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give each sample's winning values, and the counts of all values. What cannot be predicted is in neither."""
    names, calls, shares = located.status.index, [], []
    for label, votes in zip(atlas.voters, np.moveaxis(located.votes, 1, 0), strict=True):
        accuracy = atlas.label_accuracy[atlas.label_accuracy["label"] == label].assign(voters=VOTERS)
        won = winners(votes)
        rows = np.flatnonzero(described(located.status) & accuracy["predicted"].to_numpy()[won])
        counts, won = (votes[rows, :, None] == np.arange(len(accuracy))).sum(axis=1), won[rows]
        most = counts.max(axis=1)
        by_votes = pd.Series({number: accuracy[column].iloc[0] for number, column in BY_VOTES.items()})
        alike = by_votes[np.maximum(most, min(BY_VOTES))].to_numpy(float)
        alike = np.where(located.status["verdict"].iloc[rows] == FAMILIAR, alike, np.nan)
        calls.append(accuracy.iloc[won].assign(row=rows, votes=most, accuracy=alike))
        every = accuracy.iloc[np.tile(np.arange(len(accuracy)), len(rows))]
        shares.append(
            every.assign(row=rows.repeat(len(accuracy)), neighbours=counts.ravel(), share=counts.ravel() / VOTERS)
        )
    return _by_sample(calls, names, _CALL_COLUMNS), _by_sample(shares, names, _SHARE_COLUMNS)


def percentile_table(atlas: Atlas, located: Located, cohort: Cohort) -> pd.DataFrame:
    """Rank each sample in the cohort of its own platform, or failing that in every cohort, and take the mean."""
    known, status = atlas.distributions, located.status
    rows, parts = np.flatnonzero(described(status)), list[pd.DataFrame]()
    if known is None or not len(rows):
        return _by_sample(parts, status.index, _PERCENTILE_COLUMNS)
    scores, reasons = emt_scores(cohort.select(described(status)), known.scores)
    in_cohorts = known.percentiles(np.hstack([located.gene_levels[rows], scores]))
    cohorts = atlas.reference.labels[COHORT].cat.categories
    likest, familiar = cohorts.get_indexer(status["most_like"].iloc[rows]), status["verdict"].iloc[rows] == FAMILIAR
    for measure, name in enumerate((*known.genes, *known.scores)):
        sizes, score = known.sizes[:, measure], measure - len(known.genes)
        own = familiar.to_numpy() & (sizes[likest] > 0)
        counted = np.where(own[:, None], np.arange(len(cohorts)) == likest[:, None], sizes > 0)
        percentile = np.round(np.where(counted, in_cohorts[:, :, measure], 0).sum(axis=1) / counted.sum(axis=1), 1)
        missing = reasons[:, score] if score >= 0 else "the sample lacks this gene"
        parts.append(pd.DataFrame({
            "row": rows, "name": name, "kind": "gene" if score < 0 else "score",
            "score": np.nan if score < 0 else scores[:, score], "percentile": percentile,
            "among": np.where(own, cohorts[likest], ", ".join(cohorts[sizes > 0])), "n": counted @ sizes,
            "calibrated": own, "note": np.where(np.isnan(percentile), missing, np.where(own, "", _APPROXIMATE)),
        }))  # fmt: skip
    return _by_sample(parts, status.index, _PERCENTILE_COLUMNS)


def against_chance(calls: pd.Series) -> str:
    """Set the number of a sample's pathways that leave the 95% interval beside the number that any sample has."""
    outside, sets = (calls != "within").sum(), count(len(calls), "gene set")
    verb = "lies" if outside == 1 else "lie"
    return f"{outside:,} of {sets} {verb} outside, with {len(calls) / 20:,g} expected by chance"


def _by_sample(parts: list[pd.DataFrame], names: pd.Index, columns: tuple[str, ...]) -> pd.DataFrame:
    """Stack tables that number the samples in ``row``, sample by sample."""
    if not parts:
        return pd.DataFrame(columns=columns)
    table = pd.concat(parts).sort_values("row", kind="stable", ignore_index=True)
    return table.assign(sample=names[table["row"]])[list(columns)]
