"""Robust multi-array average (Irizarry et al. 2003), with the numerical choices of R's affy package."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.signal import fftconvolve
from scipy.special import log_ndtr

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.progress import advance
from emtscope.io.expression.affymetrix.cdf import Chip, read_cdf
from emtscope.io.expression.affymetrix.cel import read_cel
from emtscope.io.expression.matrix import Matrix, named
from emtscope.io.expression.per_sample.one_sample import name_from_file
from emtscope.stats.compiled import kernel
from emtscope.stats.ranks import midranks
from emtscope.tables.cell_text import name_key

_DENSITY_POINTS = 16_384
_MOST_ROUNDS = 10
_SETTLED = 0.01


def rma(paths: Sequence[Path], cdf: Path, *, quantile: bool = True) -> Matrix:
    """Give log2 expression of each probe set from CEL files."""
    chip = read_cdf(cdf)
    limits.check_size("This set of arrays", len(paths) * len(chip.x), limits.DENSE_VALUES, "probe values")
    probes, chips = np.empty((len(paths), len(chip.x))), set()
    for i, path in enumerate(paths):
        scan = read_cel(path)
        chips |= {scan.chip} - {""}
        if scan.intensity.shape != chip.shape or len(chips) > 1 or not _could_describe(chip, cdf, scan.chip):
            raise InputError(
                f"{path} is a scan of {scan.chip or 'a chip'} ({scan.intensity.shape[0]} by {scan.intensity.shape[1]} "
                f"cells), which does not match {cdf} or the other arrays. Give the arrays of one chip, with that "
                "chip's CDF."
            )
        try:
            probes[i] = correct_background(scan.intensity[chip.y, chip.x].astype(float))
        except ValueError:
            raise InputError(
                f"{path} has almost the same intensity everywhere; the scan failed. Leave it out."
            ) from None
        advance("Reading arrays", i + 1, len(paths))
    if quantile:
        normalise_quantiles(probes)
    said = f"RMA was run {'with' if quantile else 'without'} quantile normalisation, on all arrays together."
    return Matrix(
        str(paths[0]) if len(paths) == 1 else f"{len(paths)} CEL files",
        "Affymetrix CEL",
        median_polish(np.log2(probes, out=probes), chip.starts),
        named([name_from_file(str(path)) for path in paths], "sample"),
        named(chip.probe_sets, "feature"),
        units="array",
        scale="log2",
        platform=chips.pop() if chips else chip.name,
        notes=(Note("rma", said),),
        files=(*paths, cdf),
    )


def correct_background(intensity: np.ndarray) -> np.ndarray:
    """Give each probe's expected signal, taking noise as normal and signal as exponential."""
    mean = _mode(intensity[intensity < _mode(intensity)])
    noise = intensity[intensity < mean] - mean
    rate = 1 / _mode(intensity[intensity > mean] - mean)
    if len(noise) < 2 or rate <= 0:
        raise ValueError("no background to fit")
    sd = np.sqrt(2 * (noise**2).sum() / (len(noise) - 1))
    z = (intensity - mean - rate * sd**2) / sd
    return sd * (z + np.exp(-(z**2) / 2 - log_ndtr(z)) / np.sqrt(2 * np.pi))


def normalise_quantiles(probes: np.ndarray) -> None:
    """Give every array, in place, the mean of the arrays' distributions."""
    target = sum(np.sort(array) for array in probes) / len(probes)
    for array in probes:
        array[:] = np.interp(midranks(array), np.arange(1, len(array) + 1), target)


@kernel
def median_polish(probes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Give the overall plus the array effect for each probe set of arrays-by-probes log2 values."""
    arrays = len(probes)
    summary = np.empty((arrays, len(starts) - 1))
    for s in range(len(starts) - 1):
        residual = probes[:, starts[s] : starts[s + 1]].copy()
        of_probe, of_array, overall, before = np.zeros(residual.shape[1]), np.zeros(arrays), 0.0, 0.0
        for _ in range(_MOST_ROUNDS):
            overall += _sweep(residual.T, of_probe, of_array) + _sweep(residual, of_array, of_probe)
            total = np.abs(residual).sum()
            if total == 0 or abs(1 - before / total) < _SETTLED:
                break
            before = total
        summary[:, s] = overall + of_array
    return summary


@kernel
def _sweep(residual: np.ndarray, of_row: np.ndarray, of_column: np.ndarray) -> float:
    """Move each row's median into its effect; then centre the column effects, and give what that took."""
    for i in range(len(residual)):
        middle = np.median(residual[i])
        residual[i] -= middle
        of_row[i] += middle
    middle = np.median(of_column)
    of_column -= middle
    return float(middle)


def _mode(values: np.ndarray) -> float:
    """Find the peak of an Epanechnikov density, binned and interpolated as R does it."""
    if len(values) < 2 or np.ptp(values) == 0:
        raise ValueError("no density to estimate")
    n, sd = _DENSITY_POINTS, values.std(ddof=1)
    bandwidth = 0.9 * (min(sd, np.ptp(np.quantile(values, [0.25, 0.75])) / 1.34) or sd) * len(values) ** -0.2
    low, high = values.min() - 7 * bandwidth, values.max() + 7 * bandwidth
    position = (values - low) / (high - low) * (n - 1)
    left = position.astype(int)
    mass = np.bincount(left, 1 - (position - left), n) + np.bincount(left + 1, position - left, n)
    distance = np.arange(1 - n, n) * 2 * (high - low) / (2 * n - 1) / (bandwidth * np.sqrt(5))
    density = fftconvolve(mass, np.maximum(1 - distance**2, 0), mode="same")
    points = np.linspace(low + 4 * bandwidth, high - 4 * bandwidth, n)
    return float(points[np.argmax(np.interp(points, np.linspace(low, high, n), density))])


def _could_describe(chip: Chip, cdf: Path, scanned: str) -> bool:
    """Chips of one size can differ (HG-U133A and B). The name inside a CDF may be a design's code, or absent."""
    scanned = name_key(scanned)
    for defined in filter(None, map(name_key, (chip.name, cdf.name.partition(".")[0]))):
        if scanned in defined or defined in scanned:
            return True
        if defined[:3] == scanned[:3]:
            return False
    return not chip.name
