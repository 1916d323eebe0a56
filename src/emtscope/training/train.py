"""Train an EMT model as George et al. 2017 did: search the candidates, then check and calibrate the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb
from typing import Unpack

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from emtscope.clinical.patients import NORMAL, patients_of, tissue_kinds
from emtscope.cohort.bulk import Clinical
from emtscope.cohort.frames import Expression
from emtscope.cohort.lengths import length_corrected
from emtscope.cohort.model import Cohort, Facts
from emtscope.cohort.named_genes import GeneList, mostly_missing, named_cohort
from emtscope.core.errors import InputError
from emtscope.core.options import InputOptions, as_list
from emtscope.core.wording import count, listing
from emtscope.scores.mu.model import CLASSES, metric, probabilities
from emtscope.scores.mu.trained import ModelGene, Normalizer, Term, TrainedModel
from emtscope.scores.score import without_odd_samples
from emtscope.training.candidates import assign_folds, find_candidates, gene_values, predictor_table, read_classes
from emtscope.training.held_out import accuracy, held_out
from emtscope.training.ordinal import fit_ordinal
from emtscope.training.own_calibration import choose_normalizers, with_rank_calibration
from emtscope.training.search import Search, search

MOST_MODELS = 1_000_000_000
MOST_KEPT = 5_000_000


@dataclass(frozen=True)
class Training:
    """A trained model, and the evidence about it.

    Attributes
    ----------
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
    facts: Facts
    notes: tuple[str, ...]

    @property
    def p(self) -> float:
        """The best model's likelihood-ratio p, with Bonferroni's correction for the number of models."""
        gain = max(self.search.null_deviance - self.search.deviance[0], 0)
        return min(float(self.search.fitted * chdtrc(len(self.model.terms), gain)), 1)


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
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[InputOptions],
) -> Training:
    """Find the genes and ratios whose ordinal regression best tells E, E/M and M samples apart.

    Parameters
    ----------
    data, clinical, id, where
        As for ``compare``. Normal tissue is left out of a class that also holds tumours.
    label, classes
        The column of classes, and its three values from epithelial to mesenchymal unless they are E, E/M and M.
    candidates
        Genes and ratios such as ``"VIM/CDH1"``, or a file of them; by default the built-in EMT genes.
    predictors
        How many candidates a model has: 1, 2 or 3. Every combination is fitted.
    folds, patient, seed
        By default each patient is left out in turn, or a tenth of over 500. The seed assigns the folds.
    nested
        Whether to repeat the search without each fold too, which takes about three times as long.
    keep
        How many of the best models the ranking lists.
    """
    if predictors not in (1, 2, 3) or not 1 <= keep <= MOST_KEPT:
        raise InputError(f"--predictors must be 1, 2 or 3, and --keep from 1 to {MOST_KEPT:,}.")
    cohort, notes = named_cohort(data, options, clinical, id=id, patient=patient, where=where), list[str]()
    classes = classes.split(",") if isinstance(classes, str) else as_list(classes)
    cohort, y = _labelled(cohort, read_classes(cohort.samples, label, classes), notes)
    patients = patients_of(cohort.samples, patient).to_numpy(str)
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

    eta, called = model.eta(used.to_numpy()), np.array(CLASSES, dtype=object)
    p = probabilities(eta, model.intercepts)
    samples = pd.DataFrame(
        {"label": called[y], "fold": fold + 1, "eta": eta, "mu": metric(p), "call": called[p.argmax(axis=1)]},
        best.index,
    )
    checks = {"nested": found.winners} if nested else {}
    validation = {}
    for name, models in (checks | {"fixed": found.models[[0] * (fold.max() + 1)]}).items():
        p = held_out(x, y, fold, models)
        samples[f"{name}_mu"], samples[f"{name}_call"] = metric(p), called[p.argmax(axis=1)]
        validation[name] = accuracy(y, p.argmax(axis=1))
    if nested:
        samples["nested_predictors"] = _joined(names, found.winners)[fold]
        validation["nested"][["lower", "upper"]] = np.nan
    return Training(
        model,
        _ranking(names, found),
        _ranking(names, search(x, y, 1, keep=len(names), threads=1)),
        pd.DataFrame({"term": ["E|E/M", "E/M|M", *best], "coef": fit.coef, "se": fit.se}),
        pd.concat(validation, names=["validation"]).reset_index(level=0).reset_index(drop=True),
        samples, best, normalizers, found, calls_kept, len(set(patients)), cohort.facts, tuple(notes),
    )  # fmt: skip


def _labelled(cohort: Cohort, label: np.ndarray, notes: list[str]) -> tuple[Cohort, np.ndarray]:
    if cohort.facts.centred:
        notes.append("The data look gene-centred, so the model suits only data that were centred alike.")
    prepared = length_corrected(without_odd_samples(cohort)[0])
    empty = (label >= 0) & mostly_missing(prepared.values)
    usable, normal = (label >= 0) & ~empty, tissue_kinds(cohort.samples) == NORMAL
    # A patient's label describes the tumour. Normal tissue stays only as a class of its own.
    normal &= usable & np.isin(label, label[usable & ~normal])
    reasons = {
        "without a class": label < 0,
        "with mostly missing or unusable values": empty,
        "of normal tissue": normal,
    }
    for why, rows in reasons.items():
        if rows.any():
            notes.append(f"Left out {count(rows.sum(), 'sample')} {why}: {listing(cohort.samples.index[rows], 3)}.")
    return prepared.select(usable & ~normal), label[usable & ~normal]


def _check_size(candidates: int, predictors: int, notes: list[str]) -> None:
    if candidates < predictors:
        raise InputError(
            f"A model of {count(predictors, 'predictor')} cannot be made from {count(candidates, 'usable candidate')}. "
            f"Lower --predictors or list more --candidates. {' '.join(notes)}".strip()
        )
    if (models := comb(candidates, predictors)) > MOST_MODELS:
        raise InputError(
            f"{candidates:,} candidates make {models:,} models, past the limit of {MOST_MODELS:,}. Lower --predictors "
            "or list fewer --candidates."
        )


def _range(values: pd.Series) -> tuple[float, float]:
    return float(values.min()), float(values.max())


def _joined(names: np.ndarray, models: np.ndarray) -> np.ndarray:
    return np.array([" + ".join(model) for model in names[models].tolist()], dtype=object)


def _ranking(names: np.ndarray, found: Search) -> pd.DataFrame:
    columns = {"predictors": _joined(names, found.models), "deviance": found.deviance, "separated": found.separated}
    return pd.DataFrame(columns)
