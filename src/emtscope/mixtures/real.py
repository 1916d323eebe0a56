"""Place real samples on the curve between an epithelial and a mesenchymal reference."""

import numpy as np
import pandas as pd

from emtscope.cohort.detect.scale import FEWEST_REFERENCE_GENES
from emtscope.cohort.failed_samples import without_odd_samples
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.model import Cohort, Dataset
from emtscope.core.errors import NotComputableError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.genes.reference import typical
from emtscope.mixtures.curve import FRACTIONS, constants, nearest_on, on_common_scale, straight_between
from emtscope.mixtures.own_references import own_references
from emtscope.mixtures.references import References, built_in
from emtscope.mixtures.result import GREATEST_ERROR, OFF_CURVE, PURE_WITHIN, UNLIKE, Mixture, mixture_table, verdicts

_FEWEST_OF_EACH = 15
# Shares of the genes that rank a sample. Under the first a table was filtered, and under the second too much so.
_UNFILTERED, _LEAST_COVERAGE = 0.9, 0.45
# What filtering can add to a distance, and by how much it can move a fraction near an end.
_FILTER_MARGINS = 0.25, 0.015


def against_references(samples: Dataset, profiles: Dataset | None) -> Mixture:
    """Compare samples with mixtures of the user's E and M ``profiles``, or else of public cell lines."""
    cohort, corrected = _checked_and_corrected(samples)
    notes = list(corrected)
    ends = built_in(cohort) if profiles is None else own_references(_checked_and_corrected(profiles)[0], cohort, notes)
    levels, withheld = on_common_scale(cohort, ends.curve.columns.tolist(), constants()["scale"])
    withheld[np.isnan(cohort.values).all(axis=1)] = "gene ranks are unlike expression; it looks gene-centred or failed"
    return _placed(levels, withheld, ends, notes, filtered=_coverage(cohort) < _UNFILTERED)


def _checked_and_corrected(cohort: Dataset) -> tuple[Cohort, tuple[Note, ...]]:
    """Blank the samples that are unlike expression, and correct counts for gene length."""
    source = cohort.facts.source
    if not isinstance(cohort, Cohort) or cohort.facts.single_cell:
        raise NotComputableError(
            f"{source} holds single cells, which are no mixtures. Sum them with {option('pseudobulk', 'COLUMN')}."
        )
    if (genes := cohort.features["gene"].nunique()) < FEWEST_REFERENCE_GENES:
        raise NotComputableError(
            f"{source} has {genes:,} known genes, and mixtures of real samples need a whole transcriptome. For "
            f"simulated levels, give {option('states', 'DIR')}."
        )
    if cohort.facts.centred:
        raise NotComputableError(f"{source} looks gene-centred, so its genes cannot be ranked. Give uncentred values.")
    if (coverage := _coverage(cohort)) < _LEAST_COVERAGE:
        raise NotComputableError(
            f"{source} has only {coverage:.0%} of the common genes, and ranks among so few would mislead. Give the "
            "table as it was before genes were filtered out."
        )
    return correct_for_length(without_odd_samples(cohort)[0])


def _coverage(cohort: Cohort) -> float:
    return typical().index.isin(cohort.features["gene"]).mean()


def _placed(
    levels: pd.DataFrame, withheld: np.ndarray, ends: References, notes: list[Note], *, filtered: bool
) -> Mixture:
    curve = ends.curve.to_numpy()
    epithelial = curve[0] > curve[-1]
    usable = np.isfinite(curve[0]) & levels[withheld == ""].notna().any().to_numpy()
    values, curve = np.where(usable, levels, np.nan), np.where(usable, curve, np.nan)
    fewest = np.minimum(*(np.isfinite(values[:, side]).sum(axis=1) for side in (epithelial, ~epithelial)))
    withheld[(fewest < _FEWEST_OF_EACH) & (withheld == "")] = (
        f"fewer than {_FEWEST_OF_EACH} of the {epithelial.sum()} epithelial or of the mesenchymal markers have values"
    )
    if (withheld != "").all():
        raise NotComputableError(f"No sample can be placed on the mixture curve: {withheld[0]}.")
    values[withheld != ""] = np.nan
    along, distance = nearest_on(curve, values)
    verdict = verdicts(along, distance, ends.threshold, nearest_on(straight_between(curve[0], curve[-1]), values)[1])
    if filtered:
        beyond, from_pure = distance - ends.threshold, np.abs(np.minimum(along, 1 - along) - PURE_WITHIN)
        doubtful = np.where(beyond > 0, beyond < _FILTER_MARGINS[0], from_pure < _FILTER_MARGINS[1]) & (withheld == "")
        verdict[doubtful], withheld[doubtful] = None, "too near another verdict for a table that lacks many genes"
    error, by_ridge = ends.error, np.zeros(len(along), dtype=bool)
    if ends.ridge is not None:
        regressed = ends.ridge.fractions(values[:, ends.curve.columns.get_indexer(ends.ridge.genes)], along)
        by_ridge = np.isfinite(regressed)
        along = np.where(by_ridge, regressed.round(2), along)
        error = ends.ridge_error if by_ridge[np.isfinite(distance)].all() else error
    too_rough = f"fractions are {100 * error:.0f} points off on average for {ends.tested_on}"
    no_fractions = np.select(
        [withheld != "", np.isin(verdict, [OFF_CURVE, UNLIKE]), np.full(len(values), error >= GREATEST_ERROR)],
        [withheld, "only a mixture has fractions", too_rough],
        "",
    )

    def in_plane(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([pd.DataFrame(rows[:, side]).mean(axis=1) for side in (epithelial, ~epithelial)])

    fractions = np.column_stack([(1 - along).round(2), np.full(len(along), np.nan), along])
    return Mixture(
        mixture_table(levels.index, fractions, distance, verdict, in_plane(values), no_fractions),
        {"E-M": pd.DataFrame(in_plane(curve), pd.Index(FRACTIONS, name="fraction"), ["x", "y"])},
        ("Epithelial markers (mean log2)", "Mesenchymal markers (mean log2)"),
        ends.threshold,
        error,
        f"{ends.name}, over {usable.sum()} marker genes",
        ends.tested_on,
        regressed=bool(by_ridge.any()),
        notes=tuple(notes),
    )
