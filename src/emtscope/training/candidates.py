"""What a model is trained on: each sample's class and fold, and the candidate predictors."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.clinical.columns import level_key, levels
from emtscope.clinical.expressions import call_in
from emtscope.clinical.variables import grouping
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import gene_matrix, genes_of, preferred_features
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import GeneList, emt_genes, gene_names
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.parallel import chunk_rng
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.genes.reference import PREDICTOR_PROBES
from emtscope.scores.mu.model import CLASSES
from emtscope.tables.cell_text import name_key

FEWEST_IN_CLASS = 3
_MOST_LEFT_OUT_SINGLY, _FOLDS = 500, 10
_SPELLINGS = (
    {"e", "epi", "epithelial"},
    {"em", "h", "hybrid", "hybridem", "intermediate", "partial", "pemt", "epithelialmesenchymal"},
    {"m", "mes", "mesenchymal"},
)

Candidates = dict[str, tuple[str, str | None]]
"""By name, a gene and the gene that divides it, if any."""


def read_classes(samples: pd.DataFrame, label: str, classes: Sequence[str]) -> np.ndarray:
    """Give 0 for E, 1 for E/M, 2 for M and -1 for the other samples."""
    column = grouping(samples, label, []) if call_in(samples, label) else levels(samples, label)
    held, name = list(column.cat.categories), shorten(column.name)
    if classes:
        listed = str(classes[0]).split(",") if len(classes) == 1 else classes
        keys = [level_key(str(level)) for level in listed]
        if len(keys) != 3 or len(set(keys) & set(map(level_key, held))) != 3:
            raise InputError(
                f"{option('classes')} takes three values of '{name}', epithelial first. It holds {listing(held, 10)}."
            )
        codes = [keys.index(level_key(level)) if level_key(level) in keys else -1 for level in held]
    else:
        codes = [next((k for k, words in enumerate(_SPELLINGS) if name_key(level) in words), -1) for level in held]
        if set(codes) != {0, 1, 2}:
            raise InputError(
                f"The model needs the three classes E, E/M and M, and '{name}' holds {listing(held, 10) or 'nothing'}. "
                f"Name its values from epithelial to mesenchymal with {option('classes', ['A', 'B', 'C'])}."
            )
    return np.array([*codes, -1])[column.cat.codes]


def assign_folds(label: np.ndarray, patient: np.ndarray, folds: int | None, seed: int) -> np.ndarray:
    """Keep a patient's samples together, and spread each class evenly over every run of neighbouring folds."""
    unit, names = pd.factorize(patient, sort=True)
    sizes = [len(set(unit[label == k])) for k in range(3)]
    if min(sizes) < FEWEST_IN_CLASS:
        raise InputError(
            f"Training needs {FEWEST_IN_CLASS} samples of different patients or lines in each class, and has "
            f"{listing(f'{size} {name}' for size, name in zip(sizes, CLASSES, strict=True))}. Label more samples."
        )
    folds = (len(names) if len(names) <= _MOST_LEFT_OUT_SINGLY else _FOLDS) if folds is None else folds
    if not 2 <= folds <= len(names):
        raise InputError(f"{option('folds')} must be from 2 to {len(names):,} for these samples, not {folds}.")
    of_unit = pd.Series(label).groupby(unit).first()
    within = pd.Series(chunk_rng(seed).random(len(names))).groupby(of_unit)
    place = ((within.rank() - 0.5) / within.transform("size")).rank(method="first").to_numpy(int) - 1
    fold = (place * folds // len(names))[unit]
    if any(np.ptp(fold[label == k]) == 0 for k in range(3)):
        raise InputError(f"One of {folds} folds would hold a whole class. Raise {option('folds')}, or leave it out.")
    return fold


def gene_values(cohort: Cohort) -> tuple[pd.DataFrame, dict[str, str]]:
    """Give samples by genes on the log2 scale, and the probe that stands for each gene of an array.

    That is the published model's own probe for its three genes, and otherwise the one with the highest mean.
    """
    features, probes = cohort.features, {}
    if cohort.facts.units in ("array", "unknown"):
        rows = pd.DataFrame({"gene": features["gene"].to_numpy(), "mean": pd.DataFrame(cohort.values).mean()})
        rows = rows[(rows["gene"] != "") & preferred_features(features, PREDICTOR_PROBES)]
        chosen = rows.sort_values("mean", ascending=False, kind="stable").drop_duplicates("gene").index
        if cohort.facts.identifiers == "probe":
            probes = dict(zip(rows["gene"][chosen], features.index[chosen].str.lower(), strict=True))
        one_each = features["gene"].where(np.isin(np.arange(len(features)), chosen), "")
        cohort = replace(cohort, features=features.assign(gene=one_each))
    genes = genes_of(cohort).sort_values()
    return pd.DataFrame(gene_matrix(cohort, genes, "highest-mean", log2=True), cohort.samples.index, genes), probes


def find_candidates(cohort: Cohort, listed: GeneList | None, notes: list[Note]) -> Candidates:
    """Find the listed genes and ratios; by default the built-in EMT genes, VIM/CDH1 and CDH1/VIM."""
    names = [*emt_genes(cohort), "VIM/CDH1", "CDH1/VIM"] if listed is None else gene_names(listed)
    parts = {name: [part.strip() for part in name.split("/")] for name in names}
    found = match_genes([*names, *(part for both in parts.values() for part in both)], cohort)
    candidates: Candidates = {}
    missing = []
    for name, both in parts.items():
        genes = [found[name]] if name in found else [found.get(part, "") for part in both]
        if all(genes) and len(genes) <= 2:
            candidates["/".join(genes)] = (genes[0], genes[1] if len(genes) == 2 else None)
        else:
            missing.append(name)
    if not candidates:
        raise InputError(
            f"{cohort.facts.source} has none of the candidates ({listing(names, 3)}); its rows are "
            f"{listing(cohort.features.index, 3)}. List its genes with {option('candidates')}, or give probes a "
            f"{option('platform')}."
        )
    if missing and listed is not None:
        notes.append(Note("genes-missing", f"The data lack {count(len(missing), 'candidate')}: {listing(missing)}."))
    return candidates


def predictor_table(genes: pd.DataFrame, candidates: Candidates, notes: list[Note]) -> pd.DataFrame:
    """Give a column for each candidate that every sample has and that varies, and say why the others are left out."""
    columns, left_out = {}, dict[str, list[str]]()
    for name, (gene, over) in candidates.items():
        above, below = genes[gene].to_numpy(), np.ones(len(genes)) if over is None else genes[over].to_numpy()
        if np.isnan(above + below).any():
            left_out.setdefault("missing in some samples", []).append(name)
        elif (below <= 0).any():
            left_out.setdefault("divided by a log2 value of 0 or less", []).append(name)
        elif np.ptp(above / below) <= 1e-12:
            left_out.setdefault("the same in all samples", []).append(name)
        else:
            columns[name] = above / below
    for why, names in left_out.items():
        notes.append(
            Note("candidates-left-out", f"Left out {count(len(names), 'candidate')}, {why}: {listing(names)}.")
        )
    return pd.DataFrame(columns, genes.index)
