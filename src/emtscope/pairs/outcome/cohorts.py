"""Reduce each cohort to the order of its genes in each patient's tumour, which takes a quarter of the memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.design import complete_rows, design_matrix
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.variables import covariates_of
from emtscope.cohort.compendium.shared_patients import Fingerprint, fingerprint
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import genes_of
from emtscope.cohort.lengths import has_lengths
from emtscope.cohort.several import CohortSource
from emtscope.core.errors import InputError, NoEventsError
from emtscope.core.notes import Note, caution
from emtscope.core.wording import count
from emtscope.pairs.fitting.discovery import load_for_pairs, measured
from emtscope.pairs.outcome.screen import Stratum
from emtscope.pairs.recognition import checksums
from emtscope.pairs.signature import Kind
from emtscope.pairs.values import gene_lengths, kind_of_values, ordered_values
from emtscope.report.inputs import InputSummary


@dataclass(frozen=True)
class Request:
    """What is wanted of every cohort."""

    covariates: Sequence[str]
    only_genes: Sequence[str] | None


@dataclass(frozen=True)
class Training:
    """A cohort's patients. The columns of the stratum's ranks are its ``genes``."""

    stratum: Stratum
    genes: pd.Index
    samples: pd.Index
    checksums: list[str]
    kind: Kind
    lengths: dict[str, float]

    def among(self, genes: pd.Index) -> "Training":
        """Rank some of the genes anew, so that a rank means the same in every cohort."""
        ranks = _ranks(self.stratum.ranks.take(self.genes.get_indexer(genes), axis=1))
        return replace(self, stratum=replace(self.stratum, ranks=ranks), genes=genes)


def read_training(
    request: Request, source: CohortSource, notes: list[Note]
) -> tuple[tuple[InputSummary, Training | None], Fingerprint]:
    """Read a cohort's complete cases; None if it has no events."""
    cohort, summary = load_for_pairs(source, notes, request.covariates)
    if (kind := "fpkm" if has_lengths(cohort) else kind_of_values(cohort)) == "centred":
        raise InputError(
            "The values are gene-centred, which leaves no order of genes within a tumour. Give the values from before, "
            "or leave the cohort out."
        )
    cohort = cohort.select(measured(cohort))
    try:
        outcome = read_outcome(cohort.samples, source.options)
    except NoEventsError as error:
        notes.append(caution("cohort-without-events", f"{error} The cohort is left out."))
        return (summary, None), fingerprint(cohort, slice(0))
    notes += outcome.notes
    columns = covariates_of(cohort.samples[outcome.used], request.covariates, notes)
    complete, gaps = complete_rows(columns) if columns else (np.arange(len(outcome.time)), "")
    if not outcome.event[complete].any():
        raise InputError(f"No patient with an event has every covariate; missing are {gaps}.")
    if gaps:
        told = f"Left out {count(len(outcome.time) - len(complete), 'patient')} with missing values: {gaps}."
        notes.append(Note("incomplete-patients", told))
    rows, genes = np.flatnonzero(outcome.used)[complete], genes_of(cohort)
    if request.only_genes is not None:
        genes = genes.intersection(list(match_genes(request.only_genes, cohort).values()))
    values = ordered_values(cohort, list(genes), per_length=has_lengths(cohort))[rows]
    whole = np.isfinite(values).all(axis=0)
    if not whole.all():
        notes.append(Note("genes-left-out", f"Left out {count((~whole).sum(), 'gene')} with missing values."))
    time, event = outcome.time[complete].astype(float), outcome.event[complete] > 0
    stratum = Stratum(_ranks(values.compress(whole, axis=1)), time, event, design_matrix(columns, complete).x)
    known, lengths = checksums(cohort.values[rows]), gene_lengths(cohort, list(genes))
    training = Training(stratum, genes[whole], cohort.samples.index[rows], known, kind, lengths)
    return (summary, training), fingerprint(cohort, rows)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Give twice the mean rank, less one, so that ties stay ties and whole numbers."""
    ranks = np.empty(values.shape, dtype=np.uint16 if values.shape[1] < 2**15 else np.uint32)
    for row, sample in enumerate(values):
        _, place, times = np.unique(sample, return_inverse=True, return_counts=True)
        ranks[row] = (2 * times.cumsum() - times)[place]
    return ranks
