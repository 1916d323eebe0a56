"""From cohorts with outcomes to a signature, and to its performance on those that were left out."""

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from emtscope.cohort.compendium.each import each_cohort, with_outcomes
from emtscope.cohort.named_genes import GeneList, gene_names
from emtscope.cohort.several import Cohorts
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.pairs.fitting.performance import limits, statistics_table
from emtscope.pairs.fitting.result import PairFit
from emtscope.pairs.outcome.cohorts import Request, Training, read_training
from emtscope.pairs.outcome.held_out import Plan, hold_out
from emtscope.pairs.outcome.screen import Chosen, choose_pairs
from emtscope.pairs.platforms import learn_platform, telling_genes
from emtscope.pairs.signature import Kind, Pair, Signature, Tumour, vote_digits
from emtscope.pairs.threshold import threshold_for_share
from emtscope.stats.concordance import concordance

_FEWEST_EVENTS, _FEWEST_PATIENTS = 10, 10
_FEW_GENES = 1000


def fit_by_outcome(
    sources: Cohorts,
    settings: dict[str, Any],
    restrict_genes: GeneList | None,
    *,
    drop_shared: bool,
    seed: int,
    threads: int | None,
    scheduler: str | None,
) -> PairFit:
    """Do the work of ``fit_pairs`` under the screen by outcome."""
    notes = list[Note]()
    request = Request(settings["covariates"], None if restrict_genes is None else gene_names(restrict_genes))
    read = each_cohort(
        read_training, request, with_outcomes(sources), notes, drop_shared=drop_shared, threads=threads,
        scheduler=scheduler,
    )  # fmt: skip
    inputs = tuple(summary for summary, _ in read.values())
    cohorts = _with_common_genes({name: one for name, (_, one) in read.items() if one is not None}, settings, notes)
    del read
    genes, strata = next(iter(cohorts.values())).genes, {name: one.stratum for name, one in cohorts.items()}
    chosen = choose_pairs(list(strata.values()), settings["max_pairs"])
    numbers = {summary.name: number for number, summary in enumerate(inputs, 1)}
    steps = [("patients", numbers[name], len(one.time)) for name, one in strata.items()]
    steps += [("events", numbers[name], one.event.sum()) for name, one in strata.items()]
    steps += [("genes", 0, len(genes)), ("tested", 0, chosen.tested), ("balanced", 0, chosen.balanced)]
    table = pd.DataFrame([*steps, ("chosen", 0, len(chosen.z))], columns=["step", "cohort", "n"])
    screen = pd.DataFrame({"high": genes[chosen.high], "low": genes[chosen.low], "z": chosen.z, "selected": True})
    fit = PairFit(None, table, screen, settings, seed, notes=tuple(notes), inputs=inputs)
    if screen.empty:
        return fit

    signature = _signature(cohorts, chosen, screen)
    votes = {name: pd.Series(chosen.votes(one.stratum.ranks).sum(axis=1), one.samples) for name, one in cohorts.items()}
    risk = pd.concat(votes, names=["cohort", "sample"]).rename("votes").reset_index(level=0)
    risk = risk.assign(
        risk=np.where(risk["votes"] >= signature.threshold, "high", "low"), training=True, screened=False
    )
    plan = Plan(list(strata.values()), settings["max_pairs"], settings["folds"], seed)
    held_out, shuffled = hold_out(strata, plan, settings["shuffles"], threads, scheduler)
    training = [concordance(one.time, one.event, votes[name].to_numpy()).c for name, one in strata.items()]
    performance = _performance(held_out, shuffled, float(np.nanmean(training)), (risk["risk"] == "high").mean())
    return replace(
        fit, signature=signature, performance=performance, cross_validation=held_out, shuffles=shuffled, risk=risk
    )


def _with_common_genes(
    cohorts: dict[str, Training], settings: dict[str, Any], notes: list[Note]
) -> dict[str, Training]:
    if (events := sum(one.stratum.event.sum() for one in cohorts.values())) < _FEWEST_EVENTS:
        raise InputError(f"The patients had {count(events, 'event')}, and choosing pairs needs {_FEWEST_EVENTS}.")
    if small := [name for name, one in cohorts.items() if len(one.samples) < _FEWEST_PATIENTS]:
        raise InputError(f"{listing(small)}: a cohort needs {_FEWEST_PATIENTS} patients with an outcome. Leave it out.")
    if len(cohorts) == 1:
        if settings["folds"] > events / 2:
            raise InputError(f"{option('folds')} must not exceed half of the {events:,} events.")
        told = "With a single cohort, folds of its patients were held out, which says nothing of other platforms."
        notes.append(caution("single-cohort", told))
    genes = reduce(pd.Index.intersection, (one.genes for one in cohorts.values())).sort_values()
    sizes = pd.Series({name: len(one.genes) for name, one in cohorts.items()})
    fewest = f"{sizes.idxmin()} has the fewest, {sizes.min():,}"
    if len(genes) < 2:
        raise InputError(
            f"The cohorts have {count(len(genes), 'gene')} in common; {fewest}. Give probes a {option('platform')}, "
            f"and check {option('restrict_genes')}."
        )
    if len(genes) < _FEW_GENES < sizes.max():
        notes.append(caution("few-common-genes", f"Only {len(genes):,} genes are in every cohort; {fewest}."))
    return {name: one.among(genes) for name, one in cohorts.items()}


def _signature(cohorts: Mapping[str, Training], chosen: Chosen, pairs: pd.DataFrame) -> Signature:
    votes = np.concatenate([chosen.votes(one.stratum.ranks) for one in cohorts.values()])
    known = [checksum for one in cohorts.values() for checksum in one.checksums]
    kinds = {one.kind for one in cohorts.values()}
    # Counts to predict on are divided by gene length if any training values were free of it.
    kind: Kind = next((one for one in ("fpkm", "array", "counts") if one in kinds), "unknown")
    signature = Signature(
        tuple(map(Pair, pairs["high"], pairs["low"])),
        threshold_for_share(votes.sum(axis=1), len(votes) // 2, len(pairs)),
        kind,
        patients=tuple(Tumour(*tumour) for tumour in sorted(zip(vote_digits(votes), known, strict=True))),
    )
    platforms, genes = [], next(iter(cohorts.values())).genes
    telling = telling_genes(signature.genes, genes)
    for name, one in cohorts.items():
        values = pd.DataFrame(one.stratum.ranks[:, genes.get_indexer(telling)].astype(float), columns=telling)
        platforms.append(learn_platform(name, values, signature))
    signature = replace(signature, platforms=tuple(platforms))
    lengths = next((one.lengths for one in cohorts.values() if one.lengths), {})
    return replace(signature, lengths={gene: lengths[gene] for gene in signature.all_genes if gene in lengths})


def _performance(held_out: pd.DataFrame, shuffled: pd.DataFrame, training: float, high_risk: float) -> pd.DataFrame:
    """Every part that was held out counts alike."""
    c, se = held_out["c"].mean(), np.sqrt((held_out["se"] ** 2).sum()) / held_out["c"].count()
    rows: dict[str, tuple[float, ...]] = {"cross_validated_c": limits(c, se)}
    if len(shuffled):
        rows["shuffled_c"] = tuple(shuffled["c"].quantile([0.5, 0.025, 0.975]))
        rows["shuffled_p"] = ((1 + (shuffled["c"] >= c).sum()) / (1 + len(shuffled)),)
    return statistics_table(rows | {"training_c": (training,), "training_high_risk": (high_risk,)})
