"""Apply a gene-pair signature. Each sample's votes and call depend on that sample alone."""

from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.cohort.frames import Expression
from emtscope.cohort.lengths import has_lengths, to_units
from emtscope.cohort.model import Cohort
from emtscope.cohort.named_genes import cohort_genes, named_cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.options import InputOptions
from emtscope.core.wording import count, listing
from emtscope.pairs.familiar import familiar
from emtscope.pairs.rule import LEAST_COVERAGE, Rule
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import SignatureSource, as_signature
from emtscope.pairs.values import KIND_NAMES, doubts, kind_of_values, ordered_values, with_best_lengths

# With built-in lengths, only a panel too small to be known for read counts goes uncorrected.
_FOR_LENGTHS = {True: "--units counts (or cpm)", False: "--gene-lengths"}


@dataclass(frozen=True)
class Risk:
    """A signature's verdict on a cohort.

    Attributes
    ----------
    table
        A row a sample: ``votes`` (their weighted sum, if the pairs have weights), ``risk`` (``high`` or ``low``), the
        ``pairs`` and the ``threshold`` behind them, and a ``note`` on what is withheld. If any sample is
        ``seen``, those two columns follow, by which ``survival`` knows it too.
    pairs
        ``high low found``: whether the data have both genes.
    threshold, rule
        The threshold for a sample with all the pairs found, and where it comes from.
    training_high_risk
        The share of the training patients at high risk under those; NaN for a published table.
    seen
        Whether each sample is recognised as one that the signature was made from: in ``training``, or ``screened``.
    cautions
        What may make the calls mislead.
    """

    table: pd.DataFrame
    pairs: pd.DataFrame
    threshold: float
    rule: str
    training_high_risk: float
    weighted: bool
    seen: pd.DataFrame
    cautions: tuple[str, ...]
    notes: tuple[str, ...]


def predict_risk(
    data: Expression,
    signature: SignatureSource,
    *,
    threshold: float | None = None,
    ignore_units: bool = False,
    **options: Unpack[InputOptions],
) -> Risk:
    """Count each sample's votes for high risk: one where a pair's gene ``high`` exceeds its gene ``low``.

    ``evaluate_signature`` also tests the calls against outcomes.

    Parameters
    ----------
    data
        One sample or many, as for ``score``.
    signature
        From ``fit_pairs``, a table ``high low [weight]``, or a path as for ``read_signature``.
    threshold
        The least votes that mean high risk. By default the signature's or, where pairs are missing, the one that keeps
        its training share of high risk. A table that states none takes half of the pairs, and with weights none.
    ignore_units
        Apply the signature even to values whose genes are known to stand in another order than in training.
    """
    signature = as_signature(signature)
    cohort, cautions, notes = named_cohort(data, options), list[str](), list[str]()
    values = _values(cohort, signature, ignore_units, cautions, notes)
    pairs = pd.DataFrame([(pair.high, pair.low) for pair in signature.pairs], columns=["high", "low"])
    high, low = (values.columns.get_indexer(pairs[side]) for side in pairs)
    held = values.notna().any().to_numpy()
    pairs["found"] = found = held[high] & held[low]
    if found.mean() < LEAST_COVERAGE:
        raise NotComputableError(
            f"{cohort.facts.source} has only {found.sum():,} of the signature's {count(len(found), 'pair')}, and a "
            f"fifth is needed (missing: {listing(values.columns[~held], 3)}). Fit it again with --restrict-genes, or "
            "check --platform and --keep-ids."
        )
    if threshold is not None and not signature.admits(threshold, found.sum()):
        raise InputError(f"--threshold {threshold:g} is out of range for the {count(found.sum(), 'pair')} found.")
    if not found.all():
        notes.append(
            f"The data lack {count((~held).sum(), 'gene')} of the signature: {listing(values.columns[~held])}."
        )

    if signature.leads:
        notes.append(
            "The signature's file has format 1, from which a training patient's outcome can be worked out. Before "
            "sharing it, save it again in Python: emtscope.write_signature(emtscope.read_signature(OLD), NEW)."
        )

    rule = Rule(signature, threshold)
    rows, votes = [], []
    for sample in values.to_numpy():
        margin = sample[high] - sample[low]
        rows.append(rule.judge(margin, found))
        votes.append(margin[found] > 0)
    table = pd.DataFrame(rows, cohort.samples.index, ["votes", "risk", "pairs", "threshold", "note"])
    table = table if signature.weighted else table.astype({"votes": "Int64"})

    usual = rule.threshold(found)
    share = float(np.mean(rule.training[:, found].sum(axis=1) >= usual)) if signature.patients else np.nan
    seen = familiar(signature, cohort.values, np.array(votes), found).set_axis(table.index)
    if known := int(seen.any(axis=1).sum()):
        table = table.assign(**seen)
        cautions.append(
            f"The signature was made from {known:,} of these {count(len(seen), 'sample')} (in training: "
            f"{seen['training'].sum():,}; in the screen by stage: {seen['screened'].sum():,}). Estimates that include "
            "them are optimistic."
        )
    if threshold is not None and not found.all():
        cautions.append(f"--threshold was applied as given to the {found.sum():,} pairs found, of {len(found):,}.")
    return Risk(table, pairs, usual, rule.source(found), share, signature.weighted, seen, tuple(cautions), tuple(notes))


def _values(
    cohort: Cohort, signature: Signature, ignore_units: bool, cautions: list[str], notes: list[str]
) -> pd.DataFrame:
    """Give samples by the signature's genes, made as like its training values as they can be."""
    genes, fitted, kind = cohort_genes(signature.genes, cohort), signature.kind, kind_of_values(cohort)
    per_length = kind == "counts" and fitted != "counts" and (has_lengths(cohort) or not ignore_units)
    if per_length:
        cohort = _with_lengths(cohort, signature, genes, notes)
        per_length = has_lengths(cohort)
    kind = "fpkm" if per_length else kind
    mismatch = f"The signature was fitted on {KIND_NAMES[fitted]}, and {cohort.facts.source} holds {KIND_NAMES[kind]}"
    way_out = {
        (kind == "counts" and fitted in ("fpkm", "array")): f"Give {_FOR_LENGTHS[signature.corrects_input]}",
        (fitted == "counts" and kind in ("fpkm", "array")): f"Give counts, or refit it with {_FOR_LENGTHS[True]}",
        (kind == "centred") != (fitted == "centred"): "Use values that were not centred",
    }.get(True)
    if way_out and not ignore_units:
        raise NotComputableError(
            f"{mismatch}, in which genes stand in another order. {way_out}; if the units were misread, give --units. "
            "'pairs predict --ignore-units' applies it regardless."
        )
    if kind == "counts" and fitted == "unknown":
        cautions.append(
            "The counts were not corrected for gene length, as suits counts of molecules. Long genes rank high in "
            f"read counts: for those, give {_FOR_LENGTHS[signature.corrects_input]}."
        )
    elif kind != fitted and (signature.patients or fitted != "unknown"):
        cautions.append(f"{mismatch}. Genes can stand in another order there, so the calls may not carry over.")
    cautions += doubts(cohort)
    local = list(dict.fromkeys(genes.values()))
    values = pd.DataFrame(ordered_values(cohort, local, per_length=per_length), columns=local)
    return values.reindex(columns=[genes.get(name, "") for name in signature.genes]).set_axis(signature.genes, axis=1)


def _with_lengths(cohort: Cohort, signature: Signature, genes: dict[str, str], notes: list[str]) -> Cohort:
    """Give counts their own gene lengths, else those that the signature was fitted with, else the built-in ones."""
    if signature.lengths and not has_lengths(cohort):
        lengths = {gene: signature.lengths.get(name, np.nan) for name, gene in genes.items()}
        notes.append(f"The {cohort.facts.units} were divided by the gene lengths that the signature was fitted with.")
        return replace(cohort, features=cohort.features.assign(length=cohort.features["gene"].map(lengths)))
    if signature.corrects_input:
        return with_best_lengths(cohort, notes)
    if has_lengths(cohort):
        # Only to refuse lengths that are not those of exons.
        to_units(replace(cohort, values=cohort.values[:1]), "fpkm")
        notes.append(f"The {cohort.facts.units} were divided by gene length, as in FPKM.")
    return cohort
