"""Ask of real samples, or of averages of simulated states, whether they are mixtures of E and M."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.cells.mixture import CellMixture, cell_mixture
from emtscope.cells.samples import refuse_by
from emtscope.circuits.choices import Components, Mixing, Scaling
from emtscope.circuits.network import MOST_GENES
from emtscope.circuits.steady.ensemble import Ensemble
from emtscope.circuits.steady.files import read_labelled_states
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import LOG_BASE, Cells, Cohort, Dataset
from emtscope.core.errors import InputError
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.mixtures.real import against_references
from emtscope.mixtures.result import Mixture
from emtscope.mixtures.states import USUAL_CELLS, against_states, check_cells, labelled_states
from emtscope.report.inputs import InputSummary


@public
def mixture(
    data: Expression,
    clinical: Clinical = None,
    *,
    by: Sequence[str] = (),
    references: "Expression | None" = None,
    calls: pd.Series | None = None,
    states: Ensemble | str | Path | None = None,
    components: Components = "all",
    mixing: Mixing = "log",
    scaling: Scaling = "nci60-balanced",
    cells: int = USUAL_CELLS,
    seed: int = 0,
    **options: Unpack[SampleOptions],
) -> Mixture | CellMixture:
    """Ask whether each sample could be a mixture of epithelial and mesenchymal cells, and in what proportion.

    Parameters
    ----------
    by
        For single cells, the columns that name each cell's sample; by default one named like ``sample`` or ``patient``.
    references
        Whole transcriptomes of pure E and pure M samples, told apart by their names (``E_1``, ``M_1``) or else by
        their expression; they get their own markers. By default, the means of public cell lines.
    calls
        The column ``call`` of the samples' scores. The findings then give the verdicts of those called E/M.
    states
        An ensemble, or the folder that it was written to, if the data are means of its states and not real samples.
        They are then taken as log2 levels unless ``scale`` is given.
    components, mixing, scaling, cells
        Only with ``states``: which phenotypes to fit, the scale on which states were averaged, how levels are put on
        that of the EMT metric, and the size of the trial mixtures that give the error and the threshold.

    Returns
    -------
    Mixture or CellMixture
        Each sample's verdict and fractions: of bulk samples by their distance from the curve of mixtures, and of single
        cells by their calls.

    Examples
    --------
    >>> shares = emtscope.mixture(emtscope.simulate_cells(40), by="sample").table[["f_e", "f_hybrid", "f_m"]]
    >>> counts, _ = emtscope.simulate_cohort(10, 0)
    >>> verdicts = emtscope.mixture(counts).table["verdict"]
    """
    if states is not None:
        if references is not None:
            raise InputError(
                f"Give {option('references')} for real samples or {option('states')} for simulated ones, not both."
            )
        levels = _log2_levels(load_cohort(data, clinical, options, any_batches=True))
        return mixture_of_states(
            levels, states, components=components, mixing=mixing, scaling=scaling, cells=cells, seed=seed
        )
    if (components, mixing, scaling, cells) != ("all", "log", "nci60-balanced", USUAL_CELLS):
        named = all_of([option(name) for name in ("components", "mixing", "scaling", "cells")])
        raise InputError(f"{named} apply only with {option('states')}.")
    cohort = load_cohort(data, clinical, options)
    refuse_by(cohort, by)
    if isinstance(cohort, Cells) and references is None:
        return cell_mixture(cohort, by)
    result = against_references(cohort, None if references is None else load_cohort(references, None, {}))
    hybrid = () if calls is None else tuple(calls.index[calls == "E/M"])
    return replace(result, called_hybrid=hybrid, inputs=(InputSummary.of(cohort),))


@public
def mixture_of_states(
    levels: pd.DataFrame | pd.Series,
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
        Simulated log2 levels, a row a gene and a column a sample, or what ``mix_states`` gives. A file goes to
        ``mixture``, with ``states``.
    states
        An ensemble, or the folder that it was written to.
    components
        ``all`` fits E, hybrid II and M freely; the others are the paper's curves.
    mixing, scaling
        On which scale the states were averaged, and how levels are put on that of the EMT metric.
    cells, seed
        Size and seed of the trial mixtures that give the error and the threshold.

    Returns
    -------
    Mixture
        Each sample's verdict, distance from the curve of mixtures, and fractions.

    Examples
    --------
    >>> ensemble = emtscope.simulate("emt26", models=500, starts=32)
    >>> sample = emtscope.mix_states(ensemble, {"E": 0.3, "M": 0.7})
    >>> fractions = emtscope.mixture_of_states(sample, ensemble, components="E-M").table[["f_e", "f_m"]]
    """
    check_cells(cells)
    _refuse_real_samples(len(levels))
    table = labelled_states(states) if isinstance(states, Ensemble) else read_labelled_states(Path(states))
    return against_states(pd.DataFrame(levels).T, table, components, mixing, scaling, cells, seed)


def _log2_levels(cohort: Dataset) -> pd.DataFrame:
    """Give simulated levels, a row a gene, under the network's names. So few genes give away no scale."""
    _refuse_real_samples(len(cohort.features))
    if not isinstance(cohort, Cohort):
        raise InputError(f"{cohort.facts.source} holds single cells. Give a table of means of simulated states.")
    scale = cohort.facts.scale if "scale" in cohort.facts.stated else "log2"
    with np.errstate(divide="ignore", invalid="ignore"):
        log2 = np.log2(cohort.values) if scale == "linear" else cohort.values * np.log2(LOG_BASE[scale])
    return pd.DataFrame(log2.T, cohort.features.index, cohort.samples.index)


def _refuse_real_samples(genes: int) -> None:
    if genes > MOST_GENES:
        raise InputError(
            f"These data have {genes:,} genes, so they are real samples, which simulated states do not describe. Leave "
            f"{option('states')} out."
        )
