"""Apply gene-pair signatures to a cohort and test their calls against its outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypeAlias, Unpack

from emtscope.clinical.outcome.analysed import with_outcome
from emtscope.clinical.outcome.read import read_outcome
from emtscope.clinical.variables import covariates_of, measured
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.options import SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.outcomes.times import Time
from emtscope.pairs.signature import Signature
from emtscope.pairs.store import SignatureSource, as_signature
from emtscope.pairs.validation.signatures import Signatures, judge_signatures
from emtscope.report.inputs import InputSummary
from emtscope.tables.table import make_unique

SeveralSignatures: TypeAlias = SignatureSource | Sequence[SignatureSource] | Mapping[str, SignatureSource]


@dataclass(frozen=True)
class Evaluation:
    """What is asked of a cohort; the fields are the options of ``evaluate_signature``."""

    signatures: dict[str, Signature]
    covariates: Sequence[str]
    compare: Sequence[str]
    horizon: Time | None
    thresholds: Sequence[float]
    ignore_units: bool
    seed: int

    @classmethod
    def of(
        cls,
        signature: SeveralSignatures,
        covariates: Sequence[str],
        compare: Sequence[str],
        horizon: Time | None,
        threshold: float | Sequence[float] | None,
        ignore_units: bool,
        seed: int,
    ) -> Self:
        """Open the signatures."""
        signatures = _by_name(signature)
        thresholds = [] if threshold is None else list(threshold) if isinstance(threshold, Sequence) else [threshold]
        if len(thresholds) > len(signatures):
            raise InputError(
                f"{option('threshold')} has more values than there are signatures. Give one each, in order."
            )
        return cls(signatures, covariates, compare, horizon, thresholds, ignore_units, seed)

    @property
    def columns(self) -> list[str]:
        """The columns that it names."""
        return [*self.covariates, *self.compare]

    def check(self, options: SampleOutcomeOptions) -> None:
        """Refuse half an outcome."""
        time, event = options.get("time"), options.get("event")
        needs_outcome = options.get("start") or self.columns or self.horizon is not None
        if (time is None) != (event is None) or (time is None and needs_outcome):
            needing = all_of([option(name) for name in ("start", "covariates", "compare", "horizon")])
            raise InputError(f"Give both {option('time')} and {option('event')}, which {needing} need.")

    def run(self, cohort: Cohort, options: SampleOutcomeOptions) -> Signatures:
        """Call the samples and, if the options name an outcome, judge the calls."""
        notes, among = list[Note](), with_outcome(cohort.samples, options, self.columns)
        adjusters = covariates_of(cohort.samples, self.covariates, notes, among=among)
        scores = [measured(cohort.samples, name, notes, among=among) for name in self.compare]
        outcome = None if options.get("event") is None else read_outcome(cohort.samples, options)
        notes += outcome.notes if outcome else ()
        result = judge_signatures(
            cohort, self.signatures, outcome, adjusters, scores, thresholds=self.thresholds,
            ignore_units=self.ignore_units, horizon=self.horizon, seed=self.seed,
        )  # fmt: skip
        return replace(result, notes=(*notes, *result.notes))


@public
def evaluate_signature(
    data: Expression,
    clinical: Clinical = None,
    *,
    signature: SeveralSignatures,
    covariates: Sequence[str] = (),
    compare: Sequence[str] = (),
    horizon: Time | None = None,
    threshold: float | Sequence[float] | None = None,
    ignore_units: bool = False,
    seed: int = 0,
    **options: Unpack[SampleOutcomeOptions],
) -> Signatures:
    """Call each sample high or low risk and, given outcomes, test the calls, as ``pairs predict`` does.

    Parameters
    ----------
    signature
        The result of ``fit_pairs`` or ``read_signature``, a table ``high low [weight]``, or the path of a signature.
        Several come in a list, or in a dict by name.
    compare
        Columns of other scores, higher meaning riskier, whose C-indices are compared by a paired bootstrap.
    horizon
        The time of the AUC; by default the median follow-up time.
    threshold
        The least votes that mean high risk, in place of the signature's own; for several signatures, a list in order.
    ignore_units
        Apply the signature even to values whose genes are known to stand in another order than in training.

    Returns
    -------
    Signatures
        Each signature's calls and, given ``time`` and ``event``, how well they predict the outcome.

    Examples
    --------
    >>> import pandas as pd
    >>> counts, clinical = emtscope.simulate_cohort(60)
    >>> pairs = pd.DataFrame({"high": ["VIM", "VIM", "ZEB1"], "low": ["CDH1", "CLDN7", "GRHL2"]})
    >>> tested = emtscope.evaluate_signature(counts, clinical, signature=pairs, time="os_months", event="status")
    >>> c = tested.judgement.performance[["marker", "c", "lower", "upper"]]
    """
    request = Evaluation.of(signature, covariates, compare, horizon, threshold, ignore_units, seed)
    request.check(options)
    cohort = bulk_samples(load_cohort(data, clinical, options, columns=request.columns))
    return replace(request.run(cohort, options), inputs=(InputSummary.of(cohort),))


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
