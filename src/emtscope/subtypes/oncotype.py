"""A research score after the 12-gene colon recurrence score. It is not the commercial Oncotype DX assay."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort, to_linear
from emtscope.core.wording import listing
from emtscope.genes.reference import exon_lengths

_STROMA, _CELL_CYCLE, _EARLY_RESPONSE = ["BGN", "FAP", "INHBA"], ["MKI67", "MYC", "MYBL2"], ["GADD45B"]
_REFERENCE = ["ATP5F1E", "GPX1", "PGK1", "UBB", "VDAC2"]
_SCORED = [*_STROMA, *_CELL_CYCLE, *_EARLY_RESPONSE]
GENES = [*_SCORED, *_REFERENCE]
# Form A's weights sum to zero, so the reference genes cancel out of it.
_NEEDS = {"oncotype_like": _SCORED, "oncotype_like_b": GENES}
_FEWEST_FOR_FPKM = 1000


def as_fpkm(cohort: Cohort) -> Cohort:
    """Give FPKM or TPM as linear FPKM, since the 1 added before the logarithm weighs otherwise in other units."""
    facts, lengths = cohort.facts, exon_lengths()
    if facts.units not in ("fpkm", "tpm") or facts.centred:
        return cohort
    values = to_linear(cohort.values, facts.scale)
    if facts.units == "tpm" and len(cohort.features) >= _FEWEST_FOR_FPKM:
        shares, length = np.nan_to_num(values), lengths.reindex(cohort.features["gene"]).fillna(lengths.median())
        with np.errstate(invalid="ignore"):
            values = values * (1e3 * shares.sum(axis=1) / (shares @ length.to_numpy()))[:, None]
    return replace(cohort, values=values, facts=replace(facts, scale="linear"))


def oncotype_like(logged: pd.DataFrame, *, centred: bool = False) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give both forms, unscaled, from log2 values of samples by ``GENES``; and why a form cannot be had at all."""
    means = np.column_stack(
        [logged[genes].to_numpy().mean(axis=1) for genes in (_STROMA, _CELL_CYCLE, _EARLY_RESPONSE)]
    )
    relative = means - logged[_REFERENCE].to_numpy().mean(axis=1, keepdims=True) + 10
    scores = pd.DataFrame(
        {"oncotype_like": means @ [0.15, -0.30, 0.15], "oncotype_like_b": relative @ [0.1263, -0.3158, 0.3406]}
    )
    if centred:
        return scores * np.nan, dict.fromkeys(scores, "the data are gene-centred, and may have been scaled too")
    lacking = {form: [gene for gene in needed if not logged[gene].count()] for form, needed in _NEEDS.items()}
    return scores, {form: f"the data lack {listing(genes)}" for form, genes in lacking.items() if genes}
