"""Cycle thresholds (Ct) of qPCR, which fall as expression rises."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import HIGHEST_LOG
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, number
from emtscope.genes.reference import typical
from emtscope.io.expression.matrix import Matrix
from emtscope.stats.ranks import spearman

_USUAL_CYCLES, _MOST_CYCLES = 40, 60
# What some instruments write for a well that never crossed the threshold.
_NO_SIGNAL = (np.inf, 99, 999, 9999)
_EARLIEST = 3
# The median gene of a panel crosses later than this, and never reads as high in log2 of counts or intensities.
_USUAL_CT = 18
_FEWEST_GENES, _SURE = 30, 2.6
# The percentile of usual expression above which ACTB, GAPDH, B2M and their like lie.
_REFERENCE_GENES = 0.98
# DCT and Dct are the names of a gene.
_DELTA_CT = re.compile(r"(?i)(?<![a-z])(?!(?-i:DCT|Dct))((d|Δ|delta)[ _-]?){1,2}c[tq](?![a-z])")


def check_direction(source: str, values: np.ndarray, genes: np.ndarray) -> None:
    """Stop where values of an unstated scale may run backwards."""
    held = values[np.isfinite(values) & ~np.isin(values, (0, *_NO_SIGNAL))]
    if not len(held) or held.max() > _MOST_CYCLES:
        return
    if _DELTA_CT.search(source):
        raise _may_run_backwards(source, "its name says so")
    # Centred values and log ratios follow no usual order, and may run against it by chance.
    if (held < 0).mean() > 0.25:
        return
    level, usual = pd.DataFrame(values).median().to_numpy(), typical()["percentile"].reindex(genes).to_numpy()
    known = np.isfinite(level) & np.isfinite(usual)
    agreement = np.nan_to_num(spearman(level[known], usual[known])) if known.sum() >= _FEWEST_GENES else 0
    z = agreement * np.sqrt(known.sum())
    references = pd.Series(level).rank(pct=True)[usual > _REFERENCE_GENES]
    if agreement < -0.2 and z < -_SURE:
        sign = f"genes that are usually high have low values (Spearman {agreement:.2f})"
    elif len(references) >= 2 and references.max() <= 0.2:
        sign = f"{listing(genes[references.index], 3)} are usually among the highest genes, and here among the lowest"
    elif held.min() > _EARLIEST and np.median(held) > _USUAL_CT and (held % 1 != 0).any() and z < _SURE:
        sign = f"its values run from {number(held.min())} to {number(held.max())}"
    else:
        return
    raise _may_run_backwards(source, sign)


def _may_run_backwards(source: str, sign: str) -> InputError:
    return InputError(
        f"{source} looks like qPCR cycle thresholds, which fall as expression rises: {sign}. Give "
        f"{option('scale', 'ct')} for Ct or delta Ct values, or {option('scale', 'log2')} or linear if higher values "
        "do mean more expression."
    )


def from_cycles(matrix: Matrix) -> Matrix:
    """Give log2 expression, as the cycles that were left when a well crossed the threshold."""
    cycles = matrix.values
    silent = np.isin(cycles, _NO_SIGNAL)
    measured = cycles[~silent & ~np.isnan(cycles)]
    if matrix.tiles is not None or not len(measured) or np.abs(measured).max() > _MOST_CYCLES:
        raise InputError(
            f"{matrix.source} does not look like a table of cycle thresholds, which are under {_MOST_CYCLES}. Check "
            f"{option('scale', 'ct')}."
        )
    if raw := not ((measured != 0) & (measured < _EARLIEST)).any():
        silent, measured = silent | (cycles == 0), measured[measured != 0]
    # Delta Ct values have no last cycle, so a well without a signal goes just past the latest one.
    last = max(_USUAL_CYCLES, measured.max(initial=0)) if raw else np.ceil(measured.max()) + 1
    start = min(last, measured.min(initial=last) + HIGHEST_LOG)
    said = f"The cycle thresholds became log2 values, as {start:g} minus Ct, with no correction for loading."
    matrix = replace(matrix, values=start - np.where(silent, last, cycles)).noting(Note("cycle-thresholds", said))
    said = f"{count(silent.sum(), 'well')} without a signal got the lowest level, that of cycle {last:g}."
    return matrix.noting(Note("silent-wells", said)) if silent.any() else matrix
