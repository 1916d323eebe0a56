"""Apply gene-pair signatures to a cohort and test their calls against its outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Unpack

from emtscope.clinical.columns import numbers
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.patients import NORMAL, tissue_kinds
from emtscope.clinical.variables import covariates_of
from emtscope.cohort.bulk import Clinical
from emtscope.cohort.frames import Expression
from emtscope.cohort.named_genes import named_cohort
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.options import InputOptions, as_list
from emtscope.pairs.predict import predict_risk
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import SignatureSource, as_signature
from emtscope.pairs.validation.signatures import Signatures, with_outcome
from emtscope.tables.table import make_unique


def evaluate_signature(
    data: Expression,
    clinical: Clinical = None,
    *,
    signature: SignatureSource | Sequence[SignatureSource] | Mapping[str, SignatureSource],
    time: str | Sequence[str] | None = None,
    event: str | None = None,
    start: str | None = None,
    covariates: Sequence[str] = (),
    compare: Sequence[str] = (),
    horizon: float | None = None,
    threshold: float | Sequence[float] | None = None,
    ignore_units: bool = False,
    id: str | None = None,
    patient: str | None = None,
    where: Sequence[str] = (),
    event_values: Sequence[str] = (),
    time_unit: str | None = None,
    repeats: Repeats = "stop",
    seed: int = 0,
    **options: Unpack[InputOptions],
) -> Signatures:
    """Call each sample high or low risk and, given outcomes, test the calls, as ``pairs predict`` does.

    Parameters
    ----------
    data, clinical, id, where, **options
        As for ``compare``.
    signature, threshold, ignore_units
        As for ``predict_risk``. Several signatures come as a list or by name, and take their thresholds in order.
    time, event, start, covariates, patient, event_values, time_unit, repeats
        As for ``survival``.
    compare, seed
        Columns of other scores, higher meaning riskier, and the seed of the bootstrap that compares their C-indices.
    horizon
        The time of the AUC; by default the median follow-up time.

    Returns
    -------
    Signatures
        ``risks`` holds each signature's calls by its name, which is ``"signature"`` for a single one. ``judgement``
        has the tables ``performance``, ``cox`` and ``differences``, and the ``curves``.
    """
    if (time is None) != (event is None) or (time is None and (start or covariates or compare or horizon is not None)):
        raise InputError("Give both --time and --event, which --start, --covariates, --compare and --horizon need.")
    signatures = _by_name(signature)
    thresholds = [] if threshold is None else list(threshold) if isinstance(threshold, Sequence) else [threshold]
    if len(thresholds) > len(signatures):
        raise InputError("There are more of --threshold than of --signature. Thresholds go to the signatures in order.")
    cohort = named_cohort(data, options, clinical, id=id, patient=patient, where=where)
    samples, notes, outcome = cohort.samples, list(cohort.facts.notes), None
    adjusters = covariates_of(samples, as_list(covariates), notes)
    scores = [numbers(samples, name) for name in as_list(compare)]
    if event is not None:
        outcome = read_outcome(
            samples,
            {
                "time": time,
                "event": event,
                "start": start,
                "event_values": as_list(event_values),
                "time_unit": time_unit,
                "patient": patient,
                "repeats": repeats,
            },
        )
        notes += outcome.notes
    risks = {
        name: predict_risk(cohort, one, threshold=given, ignore_units=ignore_units)
        for (name, one), given in zip_longest(signatures.items(), thresholds)
    }
    tumours = tissue_kinds(samples) != NORMAL
    result = with_outcome(risks, tumours | ~tumours.any(), outcome, adjusters, scores, horizon=horizon, seed=seed)
    return replace(result, notes=(*notes, *result.notes))


def _by_name(given: object) -> dict[str, Signature]:
    if isinstance(given, Mapping):
        names, sources = list(map(str, given)), list(given.values())
    else:
        sources = list(given) if isinstance(given, list | tuple) else [given]
        paths = [Path(one if len(sources) > 1 and isinstance(one, str | Path) else "signature") for one in sources]
        names = make_unique([(path.parent.name if path.stem == "signature" else "") or path.stem for path in paths])
    if not sources:
        raise InputError("Give at least one signature.")
    return dict(zip(names, map(as_signature, sources), strict=True))
