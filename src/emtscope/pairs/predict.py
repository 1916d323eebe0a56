"""Apply a gene-pair signature. Each sample's votes and call depend on that sample alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.patients import normal_tissue
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.lengths import has_lengths, to_units
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution, cautions
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.pairs.platforms import nearest_platforms
from emtscope.pairs.recognition import recognise
from emtscope.pairs.rule import LEAST_COVERAGE, CallRule, calibrate_command, predict_option
from emtscope.pairs.signature import Kind, Signature
from emtscope.pairs.store import SignatureSource, as_signature
from emtscope.pairs.values import KIND_NAMES, kind_of_values, order_cautions, ordered_values, with_best_lengths
from emtscope.report.inputs import InputSummary
from emtscope.report.result import SampleResult

_SHIFTED, _MOSTLY = 0.2, 0.9
_OTHER_KIND = "other-kind-of-values"


@dataclass(frozen=True)
class Risk(
    SampleResult,
    command="pairs-predict",
    title="Risk by gene pairs",
    presenter="emtscope.pairs.validation.report:risk_report",
):
    """The result of ``predict_risk``: a signature's votes and calls.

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
        The share at high risk, under those, of the patients that the threshold was set on; NaN if they are not known.
    seen
        Whether each sample is recognised as one that the signature was made from: in ``training``, or ``screened``.
    described
        Which samples the findings describe: the tumours, without normal tissue.
    calibrated
        False if over a tenth of those are of no platform that the threshold was set on, and so have no call.
    """

    table: pd.DataFrame
    pairs: pd.DataFrame
    threshold: float
    rule: str
    training_high_risk: float
    weighted: bool
    seen: pd.DataFrame
    described: np.ndarray
    calibrated: bool = True

    @property
    def cautions(self) -> tuple[Note, ...]:
        """The notes on what may make the calls mislead."""
        return tuple(cautions(self.notes))

    @property
    def comparable_votes(self) -> pd.Series:
        """The votes, scaled up where a sample has gaps of its own, which must not make it look safer than others."""
        votes = self.table["votes"].astype(float)
        return votes if self.weighted else votes / (self.table["pairs"] / self.pairs["found"].sum())

    @property
    def by_sample(self) -> pd.DataFrame:
        """The samples' ``votes`` and ``risk``, and whether the signature was made from them."""
        return self.table.drop(columns=["pairs", "threshold", "note"])


@public
def predict_risk(
    data: Expression,
    signature: SignatureSource,
    *,
    clinical: Clinical = None,
    threshold: float | None = None,
    ignore_units: bool = False,
    **options: Unpack[SampleOptions],
) -> Risk:
    """Count each sample's votes for high risk: one where a pair's gene ``high`` exceeds its gene ``low``.

    A sample of a platform on which the signature was neither trained nor calibrated gets votes but no call.
    ``evaluate_signature`` also tests votes and calls against outcomes.

    Parameters
    ----------
    signature
        The result of ``fit_pairs`` or ``read_signature``, a table ``high low [weight]``, or the path of a signature.
    threshold
        The least votes that mean high risk, on any platform. By default the signature's or, where pairs are missing,
        the one that keeps its share of high risk. A table that states none takes half of the pairs; with weights, none.
    ignore_units
        Apply the signature even to values whose genes are known to stand in another order than in training.

    Returns
    -------
    Risk
        Each sample's votes and call, which depend on that sample alone.

    Examples
    --------
    >>> import pandas as pd
    >>> counts, _ = emtscope.simulate_cohort(10)
    >>> pairs = pd.DataFrame({"high": ["VIM", "VIM", "ZEB1"], "low": ["CDH1", "CLDN7", "GRHL2"]})
    >>> calls = emtscope.predict_risk(counts, pairs, threshold=2).table[["votes", "risk"]]
    """
    signature, cohort = as_signature(signature), bulk_samples(load_cohort(data, clinical, options))
    return replace(call_risk(cohort, signature, threshold, ignore_units), inputs=(InputSummary.of(cohort),))


def call_risk(cohort: Cohort, signature: Signature, threshold: float | None = None, ignore_units: bool = False) -> Risk:
    """Do the work of ``predict_risk``. The result's notes are its own, without those on the input."""
    notes = list[Note]()
    values = signature_values(with_own_names(cohort), signature, signature.all_genes, ignore_units, notes)
    pairs = pd.DataFrame([(pair.high, pair.low) for pair in signature.pairs], columns=["high", "low"])
    high, low = (values.columns.get_indexer(pairs[side]) for side in pairs)
    held = values.notna().any().to_numpy()
    pairs["found"] = found = held[high] & held[low]
    _check_coverage(cohort, signature, threshold, found, values.columns[~held].intersection(signature.genes), notes)
    if signature.leads:
        told = (
            "The signature's file has format 1, from which a training patient's outcome can be worked out. Before "
            "sharing it, save it again in Python: emtscope.write_signature(emtscope.read_signature(OLD), NEW)."
        )
        notes.append(Note("signature-format-1", told))

    anywhere = threshold is not None or not (signature.platforms or _is_table_of_other_kind(signature, cohort, notes))
    rules = [CallRule(signature, threshold, platform, anywhere=anywhere) for platform in (*signature.platforms, None)]
    nearest = np.full(len(values), -1) if anywhere else nearest_platforms(signature.platforms, values)
    rows, votes = [], []
    for sample, platform in zip(values.to_numpy(), nearest, strict=True):
        margin = sample[high] - sample[low]
        rows.append(rules[platform].judge(margin, found))
        votes.append(margin[found] > 0)
    table = pd.DataFrame(rows, cohort.samples.index, ["votes", "risk", "pairs", "threshold", "note"])
    table = table if signature.weighted else table.astype({"votes": "Int64"})

    seen = recognise(signature, cohort.values, np.array(votes), found).set_axis(table.index)
    if known := int(seen.any(axis=1).sum()):
        table = table.assign(**seen)
        told = (
            f"The signature was made from {known:,} of these {count(len(seen), 'sample')} (in training: "
            f"{seen['training'].sum():,}; in the screen by stage: {seen['screened'].sum():,}). Estimates that include "
            "them are optimistic."
        )
        notes.append(caution("training-samples", told))
    described = ~normal_tissue(cohort.samples)
    described |= not described.any()
    known_platform = (nearest >= 0) | anywhere
    voted = described & table["votes"].notna().to_numpy()
    calibrated = bool(known_platform[voted].sum() >= _MOSTLY * voted.sum())
    if not calibrated:
        notes.append(_uncalibrated(signature, int((voted & ~known_platform).sum()), int(voted.sum())))
    rule = rules[np.bincount(nearest[nearest >= 0]).argmax() if (nearest >= 0).any() else -1]
    usual, share, calls = rule.threshold(found), rule.share(found), table["risk"][described].dropna()
    if len(calls) and abs((high_risk := (calls == "high").mean()) - share) > max(_SHIFTED, len(calls) ** -0.5):
        told = (
            f"The share of high risk, {high_risk:.0%}, is far from the {share:.0%} in training: the threshold may not "
            "suit these data. Either these patients differ from the training ones, or the platform orders the genes "
            "otherwise."
        )
        notes.append(caution("high-risk-share", told))
    # Its platforms say more of whether the threshold suits these values than their kind does.
    if threshold is None and (len(signature.platforms) > 1 or not calibrated or rule.source(found) == "calibrated"):
        notes = [note for note in notes if note.code != _OTHER_KIND]
    source = rule.source(found)
    return Risk(table, pairs, usual, source, share, signature.weighted, seen, described, calibrated, notes=tuple(notes))


def _is_table_of_other_kind(signature: Signature, cohort: Cohort, notes: list[Note]) -> bool:
    """A fit's table of pairs, without its signature.json, knows no more of its platform than the kind of values."""
    fitted = signature.threshold is not None and not signature.patients
    known = "unknown" not in (signature.kind, kind_of_values(cohort))
    return fitted and known and any(note.code == _OTHER_KIND for note in notes)


def _uncalibrated(signature: Signature, unknown: int, samples: int) -> Note:
    who = f"All {samples:,} samples get" if unknown == samples else f"{unknown:,} of {samples:,} samples get"
    known = listing((one.name for one in signature.platforms), 3) or KIND_NAMES[signature.kind]
    who = "The sample gets" if samples == 1 else who
    return caution(
        "platform-not-calibrated",
        f"{who} votes but no call, being unlike the tumours that the threshold was set on "
        f"({known}). Thresholds do not carry over between platforms: "
        f"run {calibrate_command()} on 30 or more tumours of this one.",
    )


def _check_coverage(
    cohort: Cohort, signature: Signature, given: float | None, found: np.ndarray, absent: pd.Index, notes: list[Note]
) -> None:
    """Refuse data with too few of the pairs, or a ``given`` threshold that those ``found`` cannot reach."""
    n, threshold = found.sum(), option("threshold", given)
    if found.mean() < LEAST_COVERAGE:
        raise NotComputableError(
            f"{cohort.facts.source} has only {n:,} of the signature's {count(len(found), 'pair')}, and a fifth is "
            f"needed (missing: {listing(absent, 3)}). Fit it again with {option('restrict_genes')}, or check "
            f"{option('platform')} and {option('keep_ids', True)}."
        )
    if given is not None and not signature.admits(given, n):
        raise InputError(f"{threshold} is out of range for the {count(n, 'pair')} found.")
    if not found.all():
        told = f"The data lack {count(len(absent), 'gene')} of the signature: {listing(absent)}."
        notes.append(Note("signature-genes-missing", told))
        if given is not None:
            told = f"{threshold} was applied as given to the {n:,} pairs found, of {len(found):,}."
            notes.append(caution("threshold-for-fewer-pairs", told))


def signature_values(
    cohort: Cohort, signature: Signature, names: Sequence[str], ignore_units: bool, notes: list[Note]
) -> pd.DataFrame:
    """Give samples by the named genes, made as like the signature's training values as they can be."""
    genes, fitted, kind = match_genes(names, cohort), signature.kind, kind_of_values(cohort)
    per_length = kind == "counts" and fitted != "counts" and (has_lengths(cohort) or not ignore_units)
    if per_length:
        cohort = _with_lengths(cohort, signature, genes, notes)
        per_length = has_lengths(cohort)
    _check_kind("fpkm" if per_length else kind, signature, cohort.facts.source, ignore_units, notes)
    notes += order_cautions(cohort)
    local = list(dict.fromkeys(genes.values()))
    values = pd.DataFrame(ordered_values(cohort, local, per_length=per_length), columns=local)
    return values.reindex(columns=[genes.get(name, "") for name in names]).set_axis(names, axis=1)


def _check_kind(kind: Kind, signature: Signature, source: str, ignore_units: bool, notes: list[Note]) -> None:
    """Refuse values whose genes are known to stand in another order than in training, and caution if they may."""
    fitted, as_counts = signature.kind, f"{option('units', 'counts')} (or cpm)"
    # With built-in lengths, only a panel too small to be known for read counts goes uncorrected.
    for_lengths = as_counts if signature.corrects_input else option("gene_lengths")
    mismatch = f"The signature was fitted on {KIND_NAMES[fitted]}, and {source} holds {KIND_NAMES[kind]}"
    way_out = {
        (kind == "counts" and fitted in ("fpkm", "array")): f"Give {for_lengths}",
        (fitted == "counts" and kind in ("fpkm", "array")): f"Give counts, or refit it with {as_counts}",
        (kind == "centred") != (fitted == "centred"): "Use values that were not centred",
    }.get(True)
    if way_out and not ignore_units:
        raise NotComputableError(
            f"{mismatch}, in which genes stand in another order. {way_out}; if the units were misread, give "
            f"{option('units')}. {predict_option('ignore_units', True)} applies it regardless."
        )
    if kind == "counts" and fitted == "unknown":
        told = (
            "The counts were not corrected for gene length, as suits counts of molecules. Long genes rank high in "
            f"read counts: for those, give {for_lengths}."
        )
        notes.append(caution("not-length-corrected", told))
    elif kind != fitted and (signature.patients or fitted != "unknown"):
        told = f"{mismatch}. Genes can stand in another order there, so the calls may not carry over."
        notes.append(caution(_OTHER_KIND, told))


def _with_lengths(cohort: Cohort, signature: Signature, genes: dict[str, str], notes: list[Note]) -> Cohort:
    """Give counts their own gene lengths, else those that the signature was fitted with, else the built-in ones."""
    divided = f"The {cohort.facts.units} were divided by"
    if signature.lengths and not has_lengths(cohort):
        lengths = {gene: signature.lengths.get(name, np.nan) for name, gene in genes.items()}
        notes.append(Note("length-corrected", f"{divided} the gene lengths that the signature was fitted with."))
        return replace(cohort, features=cohort.features.assign(length=cohort.features["gene"].map(lengths)))
    if signature.corrects_input:
        return with_best_lengths(cohort, notes)
    if has_lengths(cohort):
        # Only to refuse lengths that are not those of exons.
        to_units(replace(cohort, values=cohort.values[:1]), "fpkm")
        notes.append(Note("length-corrected", f"{divided} gene length, as in FPKM."))
    return cohort
