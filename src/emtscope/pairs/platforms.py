"""Tell from one sample whether it is of a platform on which a signature's threshold was set.

Each platform favours some genes, which moves them in every sample's order. So a sample of another platform lies further
from a cohort's mean order than that cohort's own samples do. Risk moves a signature's high genes against its low ones,
which would hide that shift. So each side's order is checked by itself, as is that of the cohort's steadiest genes.
"""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from emtscope.pairs.signature import GeneOrder, Platform, Signature

_CANDIDATES, _STEADY_GENES, _AMONG = 2000, 200, 2
_OFTEN_UNDETECTED = 0.1
_FOLDS = 5
_SHARE_WITHIN = 0.9995
_SD_OF_MAD = 1.4826
_LEAST_LIMIT, _LEAST_SPREAD = 1.3, 0.003
_NOISE = 3
"""The limit widens by so many standard errors for a sample that has only some of the genes."""
_FEWEST_GENES = 10
_DECIMALS = 4


def telling_genes(own: Sequence[str], available: Iterable[str]) -> list[str]:
    """Give a signature's genes, then the candidates for steady ones, drawn by a checksum of their names."""
    others = sorted(set(available).difference(own), key=lambda gene: zlib.crc32(gene.encode()))
    return [*own, *others[:_CANDIDATES]]


def learn_platform(name: str, values: pd.DataFrame, signature: Signature) -> Platform:
    """Describe a cohort's tumours by the ``telling_genes``, of which only the order within each tumour counts."""
    values = values.loc[:, values.notna().mean() > 0.5]
    # The folds must not depend on the order of the tumours, which may be that of their outcomes.
    values = values.iloc[np.lexsort(values.rank(axis=1).to_numpy().T[:_STEADY_GENES])]
    others = values.drop(columns=signature.genes, errors="ignore")
    others = others.loc[:, others.eq(values.min(axis=1), axis=0).mean() < _OFTEN_UNDETECTED]
    sides = [pair.high for pair in signature.pairs], [pair.low for pair in signature.pairs]
    orders = [_learn(values.loc[:, values.columns.isin(side)], lambda some: some) for side in sides]
    if others.shape[1] >= _AMONG * _FEWEST_GENES:
        orders.append(_learn(others.rank(axis=1, pct=True), _steadiest))
    platform = Platform(name, tuple(orders))
    return replace(platform, outliers=tuple(sorted(_digests(platform, values[_misfits(platform, values) > 1]))))


def nearest_platforms(platforms: Sequence[Platform], values: pd.DataFrame) -> np.ndarray:
    """Give for each sample the position of the nearest platform among those whose limits it lies within, or -1."""
    if not platforms:
        return np.full(len(values), -1)
    misfit = np.array([_misfits(platform, values) for platform in platforms])
    return np.where((misfit <= 1).any(axis=0), np.nan_to_num(misfit, nan=np.inf).argmin(axis=0), -1)


def _misfits(platform: Platform, values: pd.DataFrame) -> np.ndarray:
    """Give each sample's distance, of which the platform allows up to 1."""
    misfit = np.fmax.reduce([_misfit(order, values) for order in platform.orders])
    if platform.outliers and (far := np.flatnonzero(misfit > 1)).size:
        misfit[far[np.isin(_digests(platform, values.iloc[far]), platform.outliers)]] = 1
    return misfit


def _digests(platform: Platform, values: pd.DataFrame) -> list[str]:
    ranks = values.reindex(columns=[gene for order in platform.orders for gene in order.genes]).rank(axis=1)
    return [sha256(row.astype("<f4").tobytes()).hexdigest()[:16] for row in ranks.fillna(0).to_numpy()]


def _misfit(order: GeneOrder, values: pd.DataFrame) -> np.ndarray:
    distance, held = _distances(order.genes, values)
    noise = np.sqrt(1 / np.maximum(held, 1) - 1 / len(order.genes))
    return distance / (1 + np.hypot(order.limit - 1, _NOISE * noise))


def _steadiest(ranks: pd.DataFrame) -> pd.DataFrame:
    """Keep the steadiest gene at each level of expression, so that neighbours in their order lie close."""
    mean = ranks.mean()
    spread = (ranks - mean).abs().mean().to_numpy()
    levels = np.array_split(np.argsort(mean.to_numpy(), kind="stable"), min(_STEADY_GENES, len(mean) // _AMONG))
    return ranks.iloc[:, [level[spread[level].argmin()] for level in levels]]


def _learn(values: pd.DataFrame, choose: Callable[[pd.DataFrame], pd.DataFrame]) -> GeneOrder:
    """Set the limit from tumours that were held out, since a mean order fits its own tumours too well."""
    fold = np.arange(len(values)) % _FOLDS
    held_out = [_distances(_usual(choose(values[fold != k])), values[fold == k])[0] for k in np.unique(fold)]
    logs = np.log(np.maximum(np.concatenate(held_out), 0.1))
    logs = logs[np.isfinite(logs)]
    scatter = _SD_OF_MAD * np.median(np.abs(logs - np.median(logs)))
    limit = np.exp(np.median(logs) + stdtrit(max(len(logs) - 1, 1), _SHARE_WITHIN) * scatter)
    # The order of very few genes changes in large steps.
    least = max(_LEAST_LIMIT, 1 + _NOISE / np.sqrt(choose(values).shape[1]))
    return GeneOrder(_usual(choose(values)), round(float(max(limit, least)), _DECIMALS))


def _usual(values: pd.DataFrame) -> dict[str, tuple[float, float]]:
    values = values.dropna(axis=1, how="all")
    ranks = values.rank(axis=1, pct=True).mean().to_numpy().round(_DECIMALS)
    spread = (np.nanmean(_departures(values, ranks), axis=0) + _LEAST_SPREAD).round(_DECIMALS)
    return {str(gene): (float(rank), float(own)) for gene, rank, own in zip(values, ranks, spread, strict=True)}


def _departures(values: pd.DataFrame, ranks: np.ndarray) -> np.ndarray:
    """Deal the mean ranks of the genes that a sample has out in its own order; give how far each gene then moves."""
    away = np.full(values.shape, np.nan)
    for row, own in enumerate(values.rank(axis=1).to_numpy()):
        if (held := np.isfinite(own)).any():
            usual = ranks[held]
            away[row, held] = np.abs(np.interp(own[held] - 1, np.arange(len(usual)), np.sort(usual)) - usual)
    return away


def _distances(genes: dict[str, tuple[float, float]], values: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Give each sample's distance, which is about 1 for a typical one, and how many of the genes it has."""
    ranks, spread = np.array(list(genes.values())).T
    away = _departures(values.reindex(columns=list(genes)), ranks)
    held = np.isfinite(away).sum(axis=1)
    return np.nansum(away / spread, axis=1) / np.where(held, held, np.nan), held
