"""Train an EMT model as George et al. 2017 did: search the candidates, then check and calibrate the best."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.clinical.patients import labelled_like_tumours, normal_tissue, patients_of
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.failed_samples import incomplete_samples, without_odd_samples
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import correct_for_length
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.report.inputs import InputSummary
from emtscope.report.result import Result
from emtscope.scores.mu.model import CLASSES, metric, probabilities
from emtscope.scores.mu.trained import ModelGene, Normalizer, Term, TrainedModel
from emtscope.training.candidates import assign_folds, find_candidates, gene_values, predictor_table, read_classes
from emtscope.training.held_out import accuracy, held_out
from emtscope.training.ordinal import fit_ordinal
from emtscope.training.own_calibration import choose_normalizers, with_rank_calibration
from emtscope.training.search import Search, search

MOST_MODELS = 1_000_000_000
MOST_KEPT = 5_000_000
_NARROW = 1.0


@dataclass(frozen=True)
class Training(
    Result, command="train", title="A trained EMT model", presenter="emtscope.training.report:training_report"
):
    """The result of ``train_model``: a model, and the evidence about it.

    Attributes
    ----------
    model
        The best model, for ``score(..., model=)``. ``write`` saves it as ``model.json``.
    ranking, singles
        ``predictors deviance separated`` of the best models, and of each candidate alone.
    coefficients
        ``term coef se`` of the best model.
    validation
        ``validation statistic class estimate lower upper correct n``. ``fixed`` refits the best model without each
        fold, as the paper does; ``nested`` also repeats the search, and varies too much for binomial limits.
    samples
        Each sample's ``label``, ``fold``, ``eta``, ``mu`` and ``call``, and the same two from each validation.
    predictors
        The best model's predictors in each sample.
    normalizers
        ``gene deviance mean sd``.
    search
        A summary of all models, which is the distribution that randomly chosen predictors are drawn from.
    rank_calls_kept
        The share of training calls that rank calibration leaves unchanged; NaN if there are too few genes for it.
    patients
        How many patients or lines the samples come from.
    """

    model: TrainedModel
    ranking: pd.DataFrame
    singles: pd.DataFrame
    coefficients: pd.DataFrame
    validation: pd.DataFrame
    samples: pd.DataFrame
    predictors: pd.DataFrame
    normalizers: pd.DataFrame
    search: Search
    rank_calls_kept: float
    patients: int
    seed: int

    @property
    def p(self) -> float:
        """The best model's likelihood-ratio p, with Bonferroni's correction for the number of models."""
        gain = max(self.search.null_deviance - self.search.deviance[0], 0)
        return min(float(self.search.fitted * chdtrc(len(self.model.terms), gain)), 1)


@public
def train_model(
    data: Expression,
    clinical: Clinical = None,
    *,
    label: str,
    classes: Sequence[str] = (),
    candidates: GeneList | None = None,
    predictors: int = 2,
    folds: int | None = None,
    nested: bool = True,
    keep: int = 200_000,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOptions],
) -> Training:
    """Find the genes and ratios whose ordinal regression best tells E, E/M and M samples apart.

    Parameters
    ----------
    label, classes
        The column of classes, and its three values from epithelial to mesenchymal unless they are E, E/M and M.
        Normal tissue is left out of a class that also holds tumours.
    candidates
        Genes and ratios such as ``"VIM/CDH1"``, or a file of them; by default the built-in EMT genes.
    predictors
        How many candidates a model has: 1, 2 or 3. Every combination is fitted.
    folds, seed
        By default each patient is left out in turn, or a tenth of over 500. The seed assigns the folds.
    nested
        Whether to repeat the search without each fold too, which takes about three times as long.
    keep
        How many of the best models the ranking lists.

    Returns
    -------
    Training
        The best model, its accuracy on held-out samples, and the ranking of all models.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(40, 0)
    >>> classes = ["differentiated", "intermediate", "dedifferentiated"]
    >>> genes = ["CLDN7", "GRHL2", "ZEB1", "VIM/CDH1"]
    >>> training = emtscope.train_model(counts, clinical, label="subtype", classes=classes, candidates=genes)
    >>> scores = emtscope.score(counts, model=training)
    """
    if predictors not in (1, 2, 3) or not 1 <= keep <= MOST_KEPT:
        raise InputError(f"{option('predictors')} must be 1, 2 or 3, and {option('keep')} from 1 to {MOST_KEPT:,}.")
    as_read, notes = bulk_samples(load_cohort(data, clinical, options, columns=[label])), list[Note]()
    cohort, y = _labelled(with_own_names(as_read), read_classes(as_read.samples, label, classes), notes)
    patients = patients_of(cohort.samples, options.get("patient")).to_numpy(str)
    fold = assign_folds(y, patients, folds, seed)
    genes, probes = gene_values(cohort)
    listed = find_candidates(cohort, candidates, notes)
    table = predictor_table(genes, listed, notes)
    _check_size(table.shape[1], predictors, notes)

    x, names = table.to_numpy(), table.columns.to_numpy()
    found = search(x, y, predictors, keep=keep, fold=fold if nested else None, threads=threads, scheduler=scheduler)
    best = table.iloc[:, found.models[0]]
    fit = fit_ordinal(best.to_numpy(), y)
    used = genes[list(dict.fromkeys(gene for name in best for gene in listed[name] if gene))]
    normalizers = choose_normalizers(genes.drop(columns=used.columns), y)
    a1, a2, *slopes = fit.coef.tolist()
    model = TrainedModel(
        (a1, a2),
        tuple(Term(*listed[name], slope, *_range(best[name])) for name, slope in zip(best, slopes, strict=True)),
        tuple(ModelGene(gene, probes.get(gene, ""), *_range(used[gene])) for gene in used),
        tuple(Normalizer(row.gene, probes.get(row.gene, ""), row.mean) for row in normalizers.itertuples()),
        cohort.facts.units,
        bool(cohort.facts.centred),
        (int((y == 0).sum()), int((y == 1).sum()), int((y == 2).sum())),
        fit.separated,
        corrects_input=True,
    )
    model, calls_kept = with_rank_calibration(model, cohort, used.to_numpy())
    samples, validation = _validate(model, model.eta(used.to_numpy()), table, y, fold, found)
    return Training(
        model,
        _ranking(names, found),
        _ranking(names, search(x, y, 1, keep=len(names), threads=1)),
        pd.DataFrame({"term": ["E|E/M", "E/M|M", *best], "coef": fit.coef, "se": fit.se}),
        validation, samples, best, normalizers, found, calls_kept, len(set(patients)), seed,
        notes=(*notes, *_cautions(model, found)),
        inputs=(InputSummary.of(as_read),),
    )  # fmt: skip


def _labelled(cohort: Cohort, label: np.ndarray, notes: list[Note]) -> tuple[Cohort, np.ndarray]:
    if cohort.facts.centred:
        told = "The data look gene-centred, so the model suits only data that were centred alike."
        notes.append(caution("centred-training", told))
    cohort, converted = correct_for_length(without_odd_samples(cohort)[0])
    notes += converted
    empty = (label >= 0) & incomplete_samples(cohort)
    usable = (label >= 0) & ~empty
    normal = labelled_like_tumours(normal_tissue(cohort.samples), pd.Series(label).where(usable))
    reasons = {
        "without a class": label < 0,
        "with mostly missing or unusable values": empty,
        "of normal tissue": normal,
    }
    for why, rows in reasons.items():
        if len(names := cohort.samples.index[rows]):
            notes.append(Note("left-out", f"Left out {count(len(names), 'sample')} {why}: {listing(names, 3)}."))
    return cohort.select(usable & ~normal), label[usable & ~normal]


def _check_size(candidates: int, predictors: int, notes: list[Note]) -> None:
    lower, listed = f"Lower {option('predictors')}", option("candidates")
    if candidates < predictors:
        cause = (
            f"A model of {count(predictors, 'predictor')} cannot be made from {count(candidates, 'usable candidate')}."
        )
        raise InputError(" ".join([cause, f"{lower} or list more {listed}.", *notes]))
    if (models := comb(candidates, predictors)) > MOST_MODELS:
        raise InputError(
            f"{candidates:,} candidates make {models:,} models, past the limit of {MOST_MODELS:,}. {lower} or list "
            f"fewer {listed}."
        )


def _validate(
    model: TrainedModel, eta: np.ndarray, table: pd.DataFrame, label: np.ndarray, fold: np.ndarray, found: Search
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give each sample's calls, by the model and held out, and the accuracy of those held out."""
    called, p = np.array(CLASSES, dtype=object), probabilities(eta, model.intercepts)
    samples = pd.DataFrame(
        {"label": called[label], "fold": fold + 1, "eta": eta, "mu": metric(p), "call": called[p.argmax(axis=1)]},
        table.index,
    )
    nested, validation = {"nested": found.winners} if len(found.winners) else {}, {}
    for name, models in (nested | {"fixed": found.models[[0] * (fold.max() + 1)]}).items():
        p = held_out(table.to_numpy(), label, fold, models)
        samples[f"{name}_mu"], samples[f"{name}_call"] = metric(p), called[p.argmax(axis=1)]
        validation[name] = accuracy(label, p.argmax(axis=1))
    if nested:
        samples["nested_predictors"] = _joined(table.columns.to_numpy(), found.winners)[fold]
        validation["nested"][["lower", "upper"]] = np.nan
    return samples, pd.concat(validation, names=["validation"]).reset_index(level=0).reset_index(drop=True)


def _cautions(model: TrainedModel, found: Search) -> Iterator[Note]:
    if model.penalised:
        what = "the classes perfectly" if found.deviance[0] == 0 else "some samples from a class entirely"
        yield caution(
            "separation",
            f"Separation: the best model separates {what}, so its slopes would be infinite. The saved ones are "
            f"penalised, and have no standard errors. This happens in {count(found.all_separated, 'model')}. With few "
            "samples and many models it happens by chance: judge by the accuracy with the search repeated.",
        )
    for gene in model.genes:
        if (span := gene.high - gene.low) < _NARROW:
            yield caution(
                "narrow-predictor",
                f"{shorten(gene.name)} spans only {span:.2g} log2 units in training, which may be background. The "
                f"model is unlikely to carry over to other data: consider leaving it out of {option('candidates')}.",
            )


def _range(values: pd.Series) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def _joined(names: np.ndarray, models: np.ndarray) -> np.ndarray:
    return np.array([" + ".join(model) for model in names[models].tolist()], dtype=object)


def _ranking(names: np.ndarray, found: Search) -> pd.DataFrame:
    columns = {"predictors": _joined(names, found.models), "deviance": found.deviance, "separated": found.separated}
    return pd.DataFrame(columns)
