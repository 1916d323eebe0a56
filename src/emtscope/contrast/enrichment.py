"""Gene set enrichment analysis (GSEA) of ranked genes, and its check against the samples."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.cohort.gene_sets import GeneSets, load_gene_sets, match_gene_sets
from emtscope.contrast.expression.linear import fit_linear, moderated_t
from emtscope.core.errors import InputError
from emtscope.core.parallel import interruptibly
from emtscope.core.progress import advance
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.report.parts import SIGNIFICANT
from emtscope.stats.multiple import benjamini_hochberg

SMALLEST_SET, LARGEST_SET = 15, 500
PERMUTATIONS = 10_000
LOWEST_P = 1e-10
P_OF_RARE_SIDE = 2 * 10 / PERMUTATIONS
"""The library gives no p where under ten random sets lean a set's way. That rarity, doubled, is an upper bound."""
# The library returns a running score for every set and gene.
_SETS_AT_ONCE = 200


@dataclass(frozen=True)
class Enrichment:
    """Gene sets along a ``ranking`` of genes.

    Attributes
    ----------
    table
        ``set size es nes p q leading_edge``, from the highest enrichment score down. A comparison adds ``shift
        p_samples q_samples supported``, from the test of each set's mean expression over the samples.
    ranking
        The genes' values, from the highest down.
    members
        The ranked genes of each tested set.
    untested
        The sets with too few or too many ranked genes.
    """

    table: pd.DataFrame
    ranking: pd.Series
    members: Mapping[str, Sequence[str]]
    untested: tuple[str, ...]

    def running_score(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        """Give the walk down the ranking whose furthest point is the set's score, and where its genes stand."""
        hit = self.ranking.index.isin(self.members[name])
        weight = np.abs(self.ranking.to_numpy()) * hit
        return np.cumsum(weight / (weight.sum() or 1) - ~hit / (~hit).sum()), np.flatnonzero(hit)


@public
def enrich(ranking: pd.Series, sets: GeneSets, *, seed: int = 0, keep_ids: bool = False) -> Enrichment:
    """Find the gene sets that gather at either end of a ranking.

    Parameters
    ----------
    ranking
        A signed value, such as a log fold change, indexed by gene.
    sets
        A GMT file, ``"hallmark"`` or a mapping of names to genes. Sets of 15 to 500 ranked genes are tested.
    seed
        Of the random sets behind the p-values, and of the order of tied genes.
    keep_ids
        Match the sets' genes only as written.

    Returns
    -------
    Enrichment
        Each set's enrichment score and p-value, in ``table``.

    Examples
    --------
    >>> from emtscope.contrast.enrichment import enrich
    >>> counts, _ = emtscope.simulate_cohort(2, 0)
    >>> found = enrich(counts.rank().diff(axis=1).iloc[:, 1], "emt").table
    """
    # Ties are broken at random: by name or by position, a family of genes would stand together.
    shuffled = ranking[np.isfinite(ranking)].sort_index().sample(frac=1, random_state=np.random.default_rng(seed))
    ranking = shuffled.sort_values(ascending=False, kind="stable")
    if ranking.index.has_duplicates:
        raise InputError(f"The ranking repeats {listing(ranking.index[ranking.index.duplicated()])}. Keep one of each.")
    matched = match_gene_sets(load_gene_sets(sets), ranking.index, keep_ids=keep_ids).members
    largest = min(LARGEST_SET, len(ranking) - 1)
    members = {name: genes for name, genes in matched.items() if SMALLEST_SET <= len(genes) <= largest}
    if not members:
        sizes = [len(genes) for genes in matched.values()]
        raise InputError(
            f"No gene set has {SMALLEST_SET} to {LARGEST_SET} of the {count(len(ranking), 'tested gene')} "
            f"({listing(ranking.index, 3)}); they have {min(sizes):,} to {max(sizes):,}. Give other "
            f"{option('sets')}, or {option('platform')} if the features are probes."
        )
    names, parts = sorted(members), []
    for start in range(0, len(names), _SETS_AT_ONCE):
        advance("Testing gene sets", start, len(names))
        parts.append(_preranked(ranking, {name: members[name] for name in names[start : start + _SETS_AT_ONCE]}, seed))
    advance("Testing gene sets", len(names), len(names))
    table = pd.concat(parts).sort_values(["es", "set"], ascending=[False, True], ignore_index=True)
    table.insert(table.columns.get_loc("p") + 1, "q", benjamini_hochberg(table["p"].to_numpy()))
    return Enrichment(table, ranking, members, tuple(name for name in matched if name not in members))


def checked_on_samples(
    found: Enrichment, logged: np.ndarray, genes: pd.Index, predictors: np.ndarray, blocks: np.ndarray
) -> Enrichment:
    """Test each set's mean expression, relative to that of all genes, in the model that tested single genes.

    GSEA takes genes for independent. Those of a set rise and fall together, so it finds sets even between random
    groups. Here the samples are the units, and that cannot happen more often than p says.
    """
    centred = pd.DataFrame(logged - np.nanmean(logged, axis=1, keepdims=True), genes)
    means = np.array([centred.loc[list(found.members[name])].mean() for name in found.table["set"]])
    fit = fit_linear(means - centred.mean().to_numpy(), predictors, blocks)
    table, p = found.table, moderated_t(fit)[1]
    q = benjamini_hochberg(p)
    supported = (np.maximum(table["q"], q) < SIGNIFICANT) & (fit.effect * table["es"] > 0)
    table = table.drop(columns="leading_edge").assign(
        shift=fit.effect, p_samples=p, q_samples=q, supported=supported, leading_edge=table["leading_edge"]
    )
    return replace(found, table=table)


def _preranked(ranking: pd.Series, members: Mapping[str, Sequence[str]], seed: int) -> pd.DataFrame:
    import gseapy

    # The library gets numbered genes and sets, which it cannot respell, and ties that are already broken.
    genes = "G" + pd.RangeIndex(len(ranking)).astype(str)
    values = ranking.to_numpy() - np.arange(len(ranking)) * 1e-15 * (ranking.abs().max() or 1)
    with _quietly():
        found = interruptibly(
            gseapy.prerank,
            pd.Series(values, genes),
            {f"S{i:03d}": list(genes[ranking.index.get_indexer(held)]) for i, held in enumerate(members.values())},
            min_size=SMALLEST_SET,
            max_size=LARGEST_SET,
            method="multilevel",
            permutation_num=PERMUTATIONS,
            eps=LOWEST_P,
            seed=seed % 2**63,
            threads=1,
            no_plot=True,
        ).res2d.sort_values("Term", ignore_index=True)
    leading = [ranking.index[genes.get_indexer(edge.split(";") if edge else [])] for edge in found["Lead_genes"]]
    return pd.DataFrame({
        "set": list(members), "size": [len(held) for held in members.values()], "es": found["ES"], "nes": found["NES"],
        "p": found["NOM p-val"].fillna(P_OF_RARE_SIDE), "leading_edge": [",".join(edge) for edge in leading],
    })  # fmt: skip


@contextmanager
def _quietly() -> Iterator[None]:
    """Drop what compiled code writes to the terminal: the library warns there of the p-values that we then bound."""
    with os.fdopen(os.dup(2), "wb") as terminal, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(terminal.fileno(), 2)
