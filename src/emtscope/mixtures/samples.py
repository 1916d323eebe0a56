"""Place real samples, or averages of simulated states, relative to mixtures of E and M."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.circuits.network import MOST_GENES
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.files import read_labelled_states
from emtscope.cohort.detect.scale import FEWEST_REFERENCE_GENES
from emtscope.cohort.frames import Expression, as_cohort
from emtscope.cohort.lengths import corrected_with_note
from emtscope.cohort.model import LOG_BASE, Cohort, Dataset
from emtscope.core.choices import Scale
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions, check_choice
from emtscope.genes.reference import typical
from emtscope.mixtures.curve import FRACTIONS, constants, nearest_on, on_common_scale, straight_between
from emtscope.mixtures.own_references import given
from emtscope.mixtures.references import References, built_in
from emtscope.mixtures.result import (
    GREATEST_ERROR,
    OFF_CURVE,
    PURE_WITHIN,
    UNLIKE,
    Mixture,
    mixture_table,
    verdicts,
)
from emtscope.mixtures.states import USUAL_CELLS, against_states, check_cells, labelled_states
from emtscope.scores.score import without_odd_samples

_FEWEST_OF_EACH = 15
# Shares of the genes that rank a sample. Under the first a table was filtered, and under the second too much so.
_UNFILTERED, _LEAST_COVERAGE = 0.9, 0.45
# What filtering can add to a distance, and by how much it can move a fraction near an end.
_FILTER_MARGINS = 0.25, 0.015


def mixture(data: Expression, *, references: "Expression | None" = None, **options: Unpack[InputOptions]) -> Mixture:
    """Ask whether each sample could be a mixture of epithelial and mesenchymal cells, and in what proportion.

    Parameters
    ----------
    data
        Whole-transcriptome expression, as for ``score``.
    references
        Profiles of pure E and pure M samples, told apart by their names (``E_1``, ``M_1``) or else by their
        expression; they get their own markers. By default, the means of public cell lines.
    """
    notes = list[str]()
    cohort = _rankable(as_cohort(data, options), notes)
    ends = built_in(cohort) if references is None else given(_rankable(as_cohort(references, {}), []), cohort, notes)
    levels, withheld = on_common_scale(cohort, ends.curve.columns.tolist(), constants()["scale"])
    withheld[np.isnan(cohort.values).all(axis=1)] = "gene ranks are unlike expression; it looks gene-centred or failed"
    return replace(_against(levels, withheld, ends, filtered=_coverage(cohort) < _UNFILTERED), notes=tuple(notes))


def mixture_of_states(
    levels: pd.DataFrame,
    states: Ensemble | str | Path,
    *,
    components: Components = "all",
    mixing: Mixing = "log",
    scaling: Scaling = "nci60-balanced",
    cells: int = USUAL_CELLS,
    seed: int = 0,
) -> Mixture:
    """Take apart averages of simulated states by the paper's method, which does not work for real samples.

    Parameters
    ----------
    levels
        Simulated log2 levels, a row a gene and a column a sample.
    states
        An ensemble, or the folder that ``emtscope simulate`` wrote.
    components
        ``all`` fits E, hybrid II and M freely; the others are the paper's curves.
    mixing, scaling
        On which scale the states were averaged, and how levels are put on that of the EMT metric.
    cells, seed
        Size and seed of the trial mixtures that give the error and the threshold.
    """
    for name, value, choices in (
        ("components", components, Components),
        ("mixing", mixing, Mixing),
        ("scaling", scaling, Scaling),
    ):
        check_choice(name, value, choices)
    check_cells(cells)
    _refuse_real_samples(len(levels))
    table = labelled_states(states) if isinstance(states, Ensemble) else read_labelled_states(Path(states))
    return against_states(levels.T, table, components, mixing, scaling, cells, seed)


def simulated_levels(cohort: Dataset, scale: Scale) -> pd.DataFrame:
    """Give log2 levels, a row a gene, under the network's names. So few genes give away no scale."""
    _refuse_real_samples(len(cohort.features))
    if not isinstance(cohort, Cohort):
        raise InputError(f"{cohort.facts.source} holds single cells. Give a table of means of simulated states.")
    with np.errstate(divide="ignore", invalid="ignore"):
        log2 = np.log2(cohort.values) if scale == "linear" else cohort.values * np.log2(LOG_BASE[scale])
    return pd.DataFrame(log2.T, cohort.features.index, cohort.samples.index)


def _refuse_real_samples(genes: int) -> None:
    if genes > MOST_GENES:
        raise InputError(
            f"These data have {genes:,} genes, so they are real samples, which simulated states do not describe. Leave "
            "--states out."
        )


def _rankable(cohort: Dataset, notes: list[str]) -> Cohort:
    """Blank the samples that are unlike expression, and correct counts for gene length."""
    source = cohort.facts.source
    if not isinstance(cohort, Cohort) or cohort.facts.single_cell:
        raise NotComputableError(
            f"{source} holds single cells, which are no mixtures. Sum them with --pseudobulk COLUMN."
        )
    if (genes := cohort.features["gene"].nunique()) < FEWEST_REFERENCE_GENES:
        raise NotComputableError(
            f"{source} has {genes:,} known genes, and mixtures of real samples need a whole transcriptome. For "
            "simulated levels, give --states DIR."
        )
    if cohort.facts.centred:
        raise NotComputableError(f"{source} looks gene-centred, so its genes cannot be ranked. Give uncentred values.")
    if (coverage := _coverage(cohort)) < _LEAST_COVERAGE:
        raise NotComputableError(
            f"{source} has only {coverage:.0%} of the common genes, and ranks among so few would mislead. Give the "
            "table as it was before genes were filtered out."
        )
    return corrected_with_note(without_odd_samples(cohort)[0], notes)


def _coverage(cohort: Cohort) -> float:
    return typical().index.isin(cohort.features["gene"]).mean()


def _against(levels: pd.DataFrame, withheld: np.ndarray, ends: References, *, filtered: bool) -> Mixture:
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
    too_rough = f"fractions are {100 * ends.error:.0f} points off on average for {ends.tested_on}"
    notes = np.select(
        [withheld != "", np.isin(verdict, [OFF_CURVE, UNLIKE]), np.full(len(values), ends.error >= GREATEST_ERROR)],
        [withheld, "only a mixture has fractions", too_rough],
        "",
    )

    def in_plane(rows: np.ndarray) -> np.ndarray:
        return np.column_stack([pd.DataFrame(rows[:, side]).mean(axis=1) for side in (epithelial, ~epithelial)])

    fractions = np.column_stack([(1 - along).round(2), np.full(len(along), np.nan), along])
    return Mixture(
        mixture_table(levels.index, fractions, distance, verdict, in_plane(values), notes),
        {"E-M": pd.DataFrame(in_plane(curve), pd.Index(FRACTIONS, name="fraction"), ["x", "y"])},
        ("Epithelial markers (mean log2)", "Mesenchymal markers (mean log2)"),
        ends.threshold,
        ends.error,
        f"{ends.name}, over {usable.sum()} marker genes",
        ends.tested_on,
        simulated=False,
    )
