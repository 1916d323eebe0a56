"""Apply a gene-pair signature to several cohorts, and pool how well it predicts their outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.compendium.each import each_cohort
from emtscope.cohort.compendium.shared_patients import Fingerprint, fingerprint
from emtscope.cohort.compendium.table import POOLED, CohortTable, read_cohorts
from emtscope.cohort.several import CohortSource, as_cohorts
from emtscope.core.errors import NoEventsError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOutcomeOptions
from emtscope.core.public import public
from emtscope.outcomes.pooled.tables import ESTIMATE_COLUMNS, Pooled, pool_cohorts
from emtscope.outcomes.times import Time
from emtscope.pairs.validation.evaluate import Evaluation, SeveralSignatures
from emtscope.pairs.validation.signatures import Signatures
from emtscope.report.inputs import InputSummary
from emtscope.report.result import Result
from emtscope.stats.normal import Z_95
from emtscope.stats.random_effects import random_effects


@dataclass(frozen=True)
class PooledSignatures(
    Result,
    command="pairs-predict",
    title="Risk by gene pairs in several cohorts",
    presenter="emtscope.pairs.validation.in_cohorts_report:in_cohorts_report",
):
    """The result of ``evaluate_in_cohorts``.

    Attributes
    ----------
    cohorts
        What ``evaluate_signature`` gives of each cohort, by its name.
    pooled
        The tables ``meta``, ``heterogeneity`` and ``leave_one_out`` of the hazard ratios, as from ``meta_analysis``;
        None if no cohort could test the signature.
    performance
        ``cohort marker n events c lower upper`` of the cohorts that could, and ``pooled``.
    lead
        The marker and the model that the report opens with.
    """

    cohorts: Mapping[str, Signatures]
    pooled: Pooled | None
    performance: pd.DataFrame
    lead: tuple[str, str]
    covariates: Sequence[str]

    @property
    def axis_labels(self) -> dict[str, str]:
        """What each marker's hazard ratio is of."""
        units = {} if self.pooled is None else dict(self.pooled.meta[["marker", "per"]].to_numpy())
        return {
            name: f"Hazard ratio{f' per SD of {name}' if per == 'SD' else f', {per}'}" for name, per in units.items()
        }


@public
def evaluate_in_cohorts(
    cohorts: CohortTable,
    *,
    signature: SeveralSignatures,
    covariates: Sequence[str] = (),
    compare: Sequence[str] = (),
    horizon: Time | None = None,
    threshold: float | Sequence[float] | None = None,
    ignore_units: bool = False,
    drop_shared: bool = False,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SampleOutcomeOptions],
) -> PooledSignatures:
    """Test a signature in each of several cohorts and pool the results, as ``pairs predict --cohorts`` does.

    A cohort that the signature was made from, or that has no outcome, gets votes but is not pooled.

    Parameters
    ----------
    cohorts
        What ``read_cohorts`` takes or gives. The other options fill in what a cohort's row leaves empty.
    signature
        The result of ``fit_pairs`` or ``read_signature``, a table ``high low [weight]``, or the path of a signature.
        Several come in a list, or in a dict by name.
    compare
        Other scores, higher meaning riskier, to test beside it.
    horizon
        The time of the AUC, as ``"5y"`` or in each cohort's own unit; by default its median follow-up time.
    threshold
        The least votes that mean high risk on every platform; for several signatures, a list in order.
    ignore_units
        Apply the signature even to values whose genes are known to stand in another order than in training.

    Returns
    -------
    PooledSignatures
        Each cohort's votes and calls, and the pooled hazard ratios and C.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = []
    >>> for seed in (1, 2):
    ...     counts, clinical = emtscope.simulate_cohort(30, 0, seed=seed)
    ...     rows.append({"cohort": f"site {seed}", "expression": counts, "clinical": clinical})
    >>> pairs = pd.DataFrame({"high": ["VIM", "VIM", "ZEB1"], "low": ["CDH1", "CLDN7", "GRHL2"]})
    >>> tested = emtscope.evaluate_in_cohorts(rows, signature=pairs, time="os_months", event="status")
    """
    request = Evaluation.of(signature, covariates, compare, horizon, threshold, ignore_units, seed)
    sources, notes = as_cohorts(read_cohorts(cohorts), None, options), list[Note]()
    read = each_cohort(
        _evaluate, request, sources, notes, drop_shared=drop_shared, threads=threads, scheduler=scheduler
    )
    results = {name: result for name, (result, _) in read.items()}
    tests = {name: one.judgement for name, one in results.items() if one.judgement is not None and one.independent}
    lead, pooled, performance = (f"{next(iter(request.signatures))} votes", "alone"), None, pd.DataFrame()
    if tests:
        performance = _with_pooled_c(by_cohort({name: judged.performance for name, judged in tests.items()}))
        cox = by_cohort({name: judged.cox for name, judged in tests.items()})
        if len(own := cox[cox["term"] == cox["marker"]]):
            pooled = pool_cohorts(_estimates(own, results, [f"{name} call" for name in request.signatures]))
            known = pooled.heterogeneity
            known = known[known["marker"] == lead[0]] if lead[0] in set(known["marker"]) else known[:1]
            lead = known["marker"].iloc[-1], known["model"].iloc[-1]
    if len(tests) == 1:
        notes.append(caution("single-cohort", f"Nothing was pooled, as only {next(iter(tests))} tests the signature."))
    inputs = tuple(summary for _, summary in read.values())
    return PooledSignatures(results, pooled, performance, lead, list(covariates), notes=tuple(notes), inputs=inputs)


def by_cohort(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Join the cohorts' tables under a first column ``cohort``."""
    held = {name: table for name, table in tables.items() if len(table)} or tables
    return pd.concat(held, names=["cohort"]).reset_index(level=0).reset_index(drop=True)


def _evaluate(
    request: Evaluation, source: CohortSource, notes: list[Note]
) -> tuple[tuple[Signatures, InputSummary], Fingerprint]:
    request.check(source.options)
    cohort = bulk_samples(source.load(request.columns))
    try:
        result = request.run(cohort, source.options)
    except NoEventsError as error:
        notes.append(caution("cohort-without-events", f"{error} The cohort gets votes only."))
        result = request.run(cohort, source.options | {"time": None, "event": None})
    notes += result.notes
    tested = result.judgement is not None and result.independent
    return (result, InputSummary.of(cohort, source.name)), fingerprint(cohort, slice(None if tested else 0))


def _estimates(cox: pd.DataFrame, results: Mapping[str, Signatures], calls: Sequence[str]) -> pd.DataFrame:
    """Give every cohort a row of every model, with the reason where it has no ratio."""
    analyses = cox[["marker", "model"]].drop_duplicates()
    rows = analyses.merge(pd.DataFrame({"cohort": list(results)}), how="cross").merge(cox, how="left")
    is_call = rows["marker"].isin(calls)

    def why(row: Any) -> str:
        if not results[row.cohort].independent:
            return "a signature was made from these patients"
        if results[row.cohort].judgement is None:
            return "it has no outcome to test"
        return "it has no calls, or all are alike" if row.marker in calls else "it could not be estimated"

    notes = ["" if np.isfinite(row.coef) else why(row) for row in rows.itertuples()]
    model = rows["model"].replace("adjusted", "covariates")
    return rows.assign(model=model, per=np.where(is_call, "high against low risk", "SD"), note=notes)[ESTIMATE_COLUMNS]


def _with_pooled_c(performance: pd.DataFrame) -> pd.DataFrame:
    """Pool on the logit scale, on which C varies between cohorts more nearly as a normal variable does."""
    pooled = []
    for marker, rows in performance.groupby("marker", sort=False):
        c = rows["c"].where((rows["c"] > 0) & (rows["c"] < 1)).to_numpy()
        se = np.maximum(rows["upper"] - c, c - rows["lower"]).to_numpy() / Z_95 / (c * (1 - c))
        if (fit := random_effects(np.log(c / (1 - c))[None], se[None])).cohorts[0] > 1:
            size, limits = rows.loc[np.isfinite(fit.weight[0]), ["n", "events"]].sum(), (fit.coef, fit.lower, fit.upper)
            pooled.append((POOLED, marker, *size, *(1 + np.tanh(np.ravel(limits) / 2)) / 2))
    columns = ["cohort", "marker", "n", "events", "c", "lower", "upper"]
    return pd.concat([performance, pd.DataFrame(pooled, columns=columns)], ignore_index=True) if pooled else performance
