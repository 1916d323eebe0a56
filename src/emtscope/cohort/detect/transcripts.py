"""Sum the transcripts that salmon and RSEM report into genes."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.detect.features import Identified
from emtscope.core.notes import Note
from emtscope.core.wording import count
from emtscope.io.expression.matrix import Matrix


def sum_transcripts(matrix: Matrix, identified: Identified) -> tuple[Matrix, Identified]:
    """Give a row a gene, named as the transcript table names it. Transcripts that it lacks are dropped."""
    features, owners = identified.features, identified.owners
    if not (owners != "").any():
        return matrix, identified
    known = owners != ""
    owner, names = pd.factorize(owners[known])
    features, transcripts = features[known], matrix.values[:, known]
    values = pd.DataFrame(transcripts.T).groupby(owner).sum(min_count=1).to_numpy().T
    genes = features.groupby(owner).first().set_axis(pd.Index(names, name="feature"))
    if "length" in features:
        # The length of what was expressed, so that counts over length are the transcripts' rates summed.
        weight = (
            np.nansum(transcripts, axis=0) / (features["length"].clip(lower=1) if matrix.units == "counts" else 1)
            + 1e-12
        )
        genes["length"] = np.bincount(owner, weight * features["length"]) / np.bincount(owner, weight)
    said = (
        f"{known.sum():,} of {count(len(known), 'transcript')} have a gene, and were summed into {len(names):,} genes."
    )
    summed = replace(matrix, values=np.ascontiguousarray(values), features=genes[[]])
    return summed.noting(Note("transcripts-summed", said)), replace(identified, features=genes)
