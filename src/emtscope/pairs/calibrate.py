"""Set a signature's threshold for a new platform, from tumours of that platform and without their outcomes."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from emtscope.clinical.patients import normal_tissue, one_per_patient
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.gene_matrix import genes_of, with_own_names
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.several import cohort_names
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import either, option
from emtscope.core.wording import count, shorten
from emtscope.pairs.platforms import learn_platform, telling_genes
from emtscope.pairs.predict import Risk, call_risk, signature_values
from emtscope.pairs.rule import LEAST_COVERAGE
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import FILE, SignatureSource, as_signature, write_signature
from emtscope.pairs.values import kind_of_values
from emtscope.report.inputs import InputSummary
from emtscope.report.parts import Finding, Report
from emtscope.report.result import SampleResult
from emtscope.stats.normal import Z_95

FEWEST_TUMOURS = 30
_FAR_FROM_SHARE = 0.15


@dataclass(frozen=True)
class CalibratedSignature(
    SampleResult, command="pairs-calibrate", title="A calibrated signature", presenter=f"{__name__}:_report"
):
    """The result of ``calibrate_signature``.

    Attributes
    ----------
    signature
        The signature, which now knows this platform too.
    risk
        The samples' votes, and their calls under it.
    threshold, share
        The least votes that mean high risk on this platform, and the share of high risk that it aims at.
    tumours
        How many it was set on.
    """

    signature: Signature
    risk: Risk
    threshold: float
    share: float
    tumours: int

    @property
    def by_sample(self) -> pd.DataFrame:
        """The samples' ``votes`` and ``risk``."""
        return self.risk.by_sample


@public
def calibrate_signature(
    data: Expression,
    signature: SignatureSource,
    *,
    clinical: Clinical = None,
    share: float | None = None,
    ignore_units: bool = False,
    **options: Unpack[SampleOptions],
) -> CalibratedSignature:
    """Set the threshold at which a cohort of a new platform has the signature's training share of high risk.

    The cohort needs 30 tumours or more, of patients like those of the training, and no outcomes.

    Parameters
    ----------
    signature
        The result of ``fit_pairs`` or ``read_signature``, a table ``high low [weight]``, or the path of a signature.
    share
        The share of tumours at high risk, between 0 and 1. By default that in training; for a table of pairs, a half.
    ignore_units
        Calibrate even values whose genes are known to stand in another order than in training.

    Returns
    -------
    CalibratedSignature
        Its ``signature`` calls single samples of this platform.

    Examples
    --------
    >>> import pandas as pd
    >>> counts, _ = emtscope.simulate_cohort(31, 0)
    >>> pairs = pd.DataFrame({"high": ["VIM", "VIM", "ZEB1"], "low": ["CDH1", "CLDN7", "GRHL2"]})
    >>> calibrated = emtscope.calibrate_signature(counts.iloc[:, 1:], pairs, share=0.4)
    >>> risk = emtscope.predict_risk(counts.iloc[:, :1], calibrated)
    """
    if share is not None and not 0 < share < 1:
        raise InputError(f"{option('share')} is the share of tumours at high risk, between 0 and 1; not {share:g}.")
    signature, cohort, notes = as_signature(signature), bulk_samples(load_cohort(data, clinical, options)), list[Note]()
    if kind_of_values(cohort) == "centred" and not ignore_units:
        raise NotComputableError(
            f"{cohort.facts.source} holds gene-centred values, which one sample cannot have. Give those from before."
        )
    named = with_own_names(cohort)
    values = signature_values(named, signature, telling_genes(signature.genes, genes_of(named)), ignore_units, [])
    high, low = (values[[getattr(pair, side) for pair in signature.pairs]].to_numpy() for side in ("high", "low"))
    uncalled = call_risk(
        cohort, replace(signature, platforms=(), threshold=None, patients=(), leads=()), None, ignore_units
    )
    usable = uncalled.table["votes"].notna().to_numpy() & ~normal_tissue(cohort.samples)
    usable &= one_per_patient(cohort.samples, usable, patient=options.get("patient"), repeats="first", used=None) == ""
    # Every vote that sets the threshold must be known, so pairs with many gaps go, and then tumours with any.
    known = np.isfinite(high - low)
    kept = known[usable].sum(axis=0) >= 0.99 * usable.sum()
    usable &= known[:, kept].all(axis=1)
    if usable.sum() < FEWEST_TUMOURS or kept.mean() < LEAST_COVERAGE:
        raise InputError(
            f"Calibration needs {FEWEST_TUMOURS} tumours of different patients, with values for a fifth of the pairs. "
            f"{cohort.facts.source} has {usable.sum():,} with {kept.sum():,} of {len(kept):,}. Give a larger cohort of "
            "this platform."
        )
    if (share := share or signature.high_risk_share) is None:
        share, told = (
            0.5,
            f"The signature does not know its training share of high risk, so half is taken; see {option('share')}.",
        )
        notes.append(caution("share-assumed", told))
    votes = ["".join(row) for row in np.where(kept, np.where(high > low, "1", "0"), "-")[usable]]
    name = cohort_names([Path(cohort.facts.source)])[0]
    platform = replace(learn_platform(name, values[usable], signature), share=share, votes=tuple(sorted(votes)))
    if not signature.platforms and (signature.patients or signature.threshold is not None):
        told = (
            "The signature knew no platform, so its calibrated copy calls only this one. Keep the original for its own."
        )
        notes.append(Note("only-platform", told))
    # Calibrating on the same cohort again replaces the earlier threshold.
    earlier = (one for one in signature.platforms if one.orders != platform.orders)
    signature = replace(signature, platforms=(*earlier, platform))
    risk = call_risk(cohort, signature, None, ignore_units)
    own = call_risk(cohort.select(usable), replace(signature, platforms=(platform,)), None, ignore_units)
    if abs(own.training_high_risk - share) > _FAR_FROM_SHARE:
        told = (
            f"So many tumours have the same votes that the nearest threshold puts {own.training_high_risk:.0%} at high "
            f"risk, not {share:.0%}. Most pairs may not vary on this platform."
        )
        notes.append(caution("share-not-reached", told))
    notes, inputs = [*notes, *risk.notes], (InputSummary.of(cohort),)
    return CalibratedSignature(
        signature, risk, own.threshold, share, int(usable.sum()), notes=tuple(notes), inputs=inputs
    )


def _report(result: CalibratedSignature) -> Report:
    risk, platforms = result.risk, result.signature.platforms
    calls = risk.table["risk"][risk.described].dropna()
    margin = Z_95 * np.sqrt(result.share * (1 - result.share) / result.tumours)
    findings = [
        Finding(
            f"High risk takes {result.threshold:g} votes or more, from {count(risk.pairs['found'].sum(), 'pair')}; "
            f"that calls {(calls == 'high').mean():.0%} of these tumours, where the aim is {result.share:.0%}.",
            f"With {result.tumours:,} tumours, the share among new ones may be off by {100 * margin:.0f} points.",
            "What is the threshold on this platform?",
            "votes",
        ),
        Finding(
            f"Give the saved signature to {either('pairs predict', 'predict_risk')!r}, which now calls even "
            "single samples of this platform. That does not show that the calls predict outcome here.",
            f"It knows the platforms of {shorten(', '.join(one.name for one in platforms), 200)}.",
            "What now?",
        ),
    ]
    methods = (
        f"The threshold was set so that {result.share:.0%} of {result.tumours:,} tumours of the platform were at high "
        "risk, as nearly as their votes allow. No outcome was used."
    )
    own = risk.report
    record = {"threshold": result.threshold, "share": result.share, "tumours": result.tumours}
    return Report(
        own.tables, findings, own.sections, [*own.methods, methods], record=record,
        save=lambda folder: write_signature(result.signature, folder / FILE),
    )  # fmt: skip
