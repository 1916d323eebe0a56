"""A model that ``train`` made, as it is saved, and the calibrations that put other data on its scale."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from emtscope.cohort.baseline import baseline_samples
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import correct_for_length, has_lengths, to_units
from emtscope.cohort.model import LENGTH_BIASED, Cohort
from emtscope.core.choices import Calibration, Units
from emtscope.core.errors import NotComputableError
from emtscope.core.spelling import option
from emtscope.scores.mu.model import Predictors, quotient
from emtscope.scores.mu.offset import OUTLIER_FOLD, normalizer_gaps
from emtscope.scores.mu.predictors import predictor_values
from emtscope.scores.mu.rank import percentiles


@dataclass(frozen=True)
class Term:
    """A gene's log2 value, or its quotient by that of the gene ``over``; with its slope and its range in training."""

    gene: str
    over: str | None
    slope: float
    low: float
    high: float

    @property
    def name(self) -> str:
        """As in a list of candidates."""
        return self.gene if self.over is None else f"{self.gene}/{self.over}"


@dataclass(frozen=True)
class ModelGene:
    """A gene's probe, if any, and its log2 range; and the log2 ``levels`` that it had at some usual ``percentiles``."""

    name: str
    probe: str
    low: float
    high: float
    percentiles: tuple[float, ...] = ()
    levels: tuple[float, ...] = ()


@dataclass(frozen=True)
class Normalizer:
    """A gene that is unrelated to the classes, and its mean log2 value in training."""

    name: str
    probe: str
    mean: float


@dataclass(frozen=True)
class TrainedModel:
    """P(E) = logistic(first intercept + eta) and P(M) = 1 - logistic(second + eta), where eta sums the terms."""

    intercepts: tuple[float, float]
    terms: tuple[Term, ...]
    genes: tuple[ModelGene, ...]
    normalizers: tuple[Normalizer, ...]
    units: Units
    centred: bool
    class_sizes: tuple[int, int, int]
    penalised: bool
    """Whether the classes were separated, so that the slopes had to be held finite."""
    corrects_input: bool = False
    """Whether it uses the built-in gene lengths and takes the offset from tumours alone; not in format 1."""
    reference: dict[str, float] = field(default_factory=dict, repr=False)
    """Each reference gene's usual percentile in training; empty in format 1, which takes those of NCI-60."""

    @property
    def name(self) -> str:
        """As in ``ranking.tsv``."""
        return " + ".join(term.name for term in self.terms)

    @property
    def gene_names(self) -> list[str]:
        """The genes that the terms use."""
        return [gene.name for gene in self.genes]

    @property
    def columns(self) -> list[str]:
        """The names of the calibrated genes in a table of scores."""
        return [f"calibrated_{name}" for name in self.gene_names]

    @property
    def calibrations(self) -> list[Calibration]:
        """Those that the training data allowed, the preferred one first."""
        held: dict[Calibration, bool] = {"rank": bool(self.genes[0].levels), "offset": bool(self.normalizers)}
        return [*(name for name in held if held[name]), "none"]

    def predictors(self, values: np.ndarray) -> np.ndarray:
        """Give a column a term, from a column a gene."""
        of = dict(zip(self.gene_names, values.T, strict=True))
        return np.column_stack([of[t.gene] if t.over is None else quotient(of[t.gene], of[t.over]) for t in self.terms])

    def eta(self, values: np.ndarray) -> np.ndarray:
        """Give the linear predictor, which is high for epithelial samples."""
        return (self.predictors(values) * [term.slope for term in self.terms]).sum(axis=1)


def calibrate(model: TrainedModel, cohort: Cohort, wanted: Calibration) -> Predictors:
    """Put the model's genes on its training scale. For ``rank``, a model that lacks it uses the next that it has."""
    name = model.calibrations[0] if wanted == "rank" else wanted
    cohort = with_own_names(_in_model_units(model, cohort))
    _check_comparable(model, cohort.facts.units, name, wanted)
    local = match_genes([*model.gene_names, *(normalizer.name for normalizer in model.normalizers)], cohort)
    probes = {local.get(gene.name, gene.name): gene.probe for gene in model.genes}
    if len(probes) < len(model.genes):
        raise NotComputableError(
            f"two of the model's genes have the same current symbol; give {option('keep_ids', True)}"
        )
    low, high = np.array([(gene.low, gene.high) for gene in model.genes]).T
    details: dict[str, Any] = {"name": name, "units": cohort.facts.units}
    if name == "rank":
        values, withheld = predictor_values(cohort, "highest", log2=False, probes=probes)
        places, details["reference_genes"], unfiltered = percentiles(cohort, values, withheld, model.reference)
        ends = np.array([(gene.percentiles[0], gene.percentiles[-1]) for gene in model.genes]).T
        if_unfiltered = None if unfiltered is None else _levels(model, unfiltered)
        return Predictors(
            _levels(model, places), withheld, (places < ends[0]) | (places > ends[1]), details, if_unfiltered
        )

    values, withheld = predictor_values(cohort, "highest-mean", log2=True, probes=probes)
    if name == "offset":
        normalizers = {local.get(normalizer.name, normalizer.name): normalizer for normalizer in model.normalizers}
        gaps = normalizer_gaps(
            cohort.select(baseline_samples(cohort)) if model.corrects_input else cohort,
            {gene: n.mean for gene, n in normalizers.items()},
            {gene: n.probe for gene, n in normalizers.items()},
        )
        details |= {"offset": float(gaps.mean()), "normalizers": list(gaps.index), "reference": "their training means"}
        values = values - gaps.mean()
    _withhold_outliers(model, values, withheld)
    values = np.where((withheld == "")[:, None], values, np.nan)
    return Predictors(values, withheld, (values < low - 1e-9) | (values > high + 1e-9), details)


def _levels(model: TrainedModel, places: np.ndarray) -> np.ndarray:
    pairs = zip(places.T, model.genes, strict=True)
    return np.column_stack([np.interp(place, gene.percentiles, gene.levels) for place, gene in pairs])


def _in_model_units(model: TrainedModel, cohort: Cohort) -> Cohort:
    if model.corrects_input and model.units not in LENGTH_BIASED:
        return correct_for_length(cohort, "fpkm" if model.units == "fpkm" else "tpm")[0]
    return to_units(cohort, "tpm") if cohort.facts.lengths_given and has_lengths(cohort) else cohort


def _check_comparable(model: TrainedModel, units: Units, name: Calibration, wanted: Calibration) -> None:
    if name not in model.calibrations:
        raise NotComputableError(f"the model has no normalizers for an offset; leave {option('calibration')} out")
    if wanted == "none" or units == model.units:
        return
    if name != wanted and not {units, model.units} <= set(LENGTH_BIASED):
        raise NotComputableError(
            f"the model has no rank calibration, and its units ({model.units}) are not those of the data ({units}); "
            f"check {option('units')}, or give {option('calibration', name)} if the values are on the same scale"
        )
    if model.units in LENGTH_BIASED and units not in LENGTH_BIASED:
        raise NotComputableError(
            f"the model was trained on {model.units}, in which long genes read higher, and the data are in {units} "
            f"units; give counts or CPM without {option('gene_lengths')}, or train it again"
        )
    if units in LENGTH_BIASED and model.units not in LENGTH_BIASED:
        raise NotComputableError(
            f"long genes read higher in {units}, and the model was trained in {model.units} units; "
            f"give {option('gene_lengths')}"
        )


def _withhold_outliers(model: TrainedModel, values: np.ndarray, withheld: np.ndarray) -> None:
    for term, predictor in zip(model.terms, model.predictors(values).T, strict=True):
        if term.over is None:
            # A gene that hardly varied has a slope so steep that five-fold would mean any call at all.
            margin = min(np.log2(OUTLIER_FOLD), term.high - term.low)
            low, high = term.low - margin, term.high + margin
        else:
            low, high = (term.low / OUTLIER_FOLD if term.low > 0 else -np.inf), abs(term.high) * OUTLIER_FOLD
        withheld[(predictor < low) | (predictor > high)] = f"outlier, with {term.name} far outside the training range"
        if term.over is not None:
            withheld[values[:, model.gene_names.index(term.over)] <= 0] = (
                f"{term.over} is at or below 0 on the log2 scale, so {term.name} has no meaning"
            )
