"""Samples of different batches or units are marked as they are read, and no analysis pools them unsaid."""

from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.cohort.detect.batch_search import find_batches
from emtscope.cohort.detect.values import detect_again
from emtscope.cohort.model import LENGTH_BIASED, Cohort, Dataset
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import either, option
from emtscope.core.wording import count, listing

BATCH_COLUMN = "detected_batch"


def with_batches(cohort: Cohort) -> Cohort:
    """Where the samples are not one batch, number their batches in a column and keep the evidence."""
    batch, evidence = (np.empty(0), "") if _all_centred(cohort) else find_batches(cohort)
    facts = replace(cohort.facts, batches=evidence)
    if not evidence:
        return replace(cohort, facts=facts)
    genes = cohort.features["gene"].to_numpy()
    if len({detect_again(facts, cohort.values[batch == i], genes).units in LENGTH_BIASED for i in set(batch)}) > 1:
        facts = facts.with_units("unknown", "the batches differ in them")
    return replace(cohort, samples=cohort.samples.assign(**{BATCH_COLUMN: batch}), facts=facts)


def one_batch(data: Dataset, *, pool: bool = False) -> Dataset:
    """Give samples that can be analysed together, or stop. Call it once the samples have been chosen."""
    if not data.facts.batches or not isinstance(data, Cohort):
        return data
    facts, names, genes = replace(data.facts, batches=""), data.samples.index, data.features["gene"].to_numpy()
    # The column may have been dropped from an AnnData, or its samples chosen since.
    batch = data.samples[BATCH_COLUMN].to_numpy() if BATCH_COLUMN in data.samples else find_batches(data)[0]
    if len(batches := np.unique(batch)) == 1:
        measured = ~np.isnan(data.values).all(axis=0)
        values = data.values.compress(measured, axis=1)
        return Cohort(values, data.samples, data.features[measured], detect_again(facts, values, genes[measured]))
    if (scaled := _per_million(replace(data, facts=facts), batch)) is not None:
        return scaled
    said = f"{len(batches)} batches: {data.facts.batches}"
    if pool or facts.stated.get("pool"):
        note = f"The samples were pooled, but look like {said}. Differences between them may be technical."
        return replace(data, facts=facts.noting(caution("batches-pooled", note)))
    told = [f"batch {i} has {count((batch == i).sum(), 'sample')} ({listing(names[batch == i], 2)})" for i in batches]
    raise InputError(
        f"The samples of {facts.source} look like {said}; {'; '.join(told[:4])}. If they were pooled, scores and fold "
        "changes would measure the batch. Analyse each by itself, with "
        f"{option('where', f'{BATCH_COLUMN}={batches[0]}')} and so on; "
        f"'{either('emtscope convert', 'emtscope.convert')}' lists each sample's batch. If the difference is "
        f"biological, or you adjust for it, give {option('pool', True)}."
    )


def _all_centred(cohort: Cohort) -> bool:
    """Centring hides which genes are steady, and evens out batches, unless only some of the samples were centred."""
    if not cohort.facts.centred:
        return False
    some = pd.DataFrame(cohort.values[:, :: 1 + len(cohort.features) // 1000])
    means = some.mean(axis=1)
    return not means.max() - means.min() > 3 * some.std(axis=1).quantile(0.25)


def _per_million(cohort: Cohort, batch: np.ndarray) -> Cohort | None:
    """Mend sequenced samples that differ only by a factor, as FPKM does from TPM and counts do from CPM."""
    values, facts = cohort.values, cohort.facts
    if facts.scale != "linear" or facts.units == "array" or np.nanmin(values) < 0:
        return None
    totals = np.nansum(values, axis=1)
    values = values * (1e6 / np.where(totals > 0, totals, np.nan))[:, None]
    note = (
        f"The samples come in {len(set(batch))} sets with different sums, as when FPKM is mixed with TPM or counts "
        f"with CPM, so each was scaled to a million. The column '{BATCH_COLUMN}' marks the sets."
    )
    facts = replace(
        facts.noting(Note("scaled-per-million", note)), units="cpm" if facts.units == "counts" else facts.units
    )
    scaled = replace(cohort, values=values, facts=facts)
    return None if find_batches(scaled)[1] else scaled
