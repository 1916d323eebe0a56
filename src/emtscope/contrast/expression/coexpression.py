"""The genes that rise and fall with a chosen one."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import with_own_names
from emtscope.cohort.gene_sets import GeneSets
from emtscope.cohort.model import Cohort
from emtscope.contrast.design import Design
from emtscope.contrast.enrichment import Enrichment, checked_on_samples, enrich
from emtscope.contrast.expression.genes import Genes
from emtscope.contrast.expression.linear import fit_linear, two_sided
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.spelling import option
from emtscope.core.wording import shorten
from emtscope.stats.multiple import benjamini_hochberg


@dataclass(frozen=True)
class Coexpression:
    """Pearson correlations of log2 expression with ``gene``, over the compared samples.

    Attributes
    ----------
    table
        ``gene r r_within p q``, from the highest ``r_within`` down. ``r`` is the plain correlation, which any two genes
        that differ between the groups have. ``r_within`` is what remains after the groups, covariates and pairs are
        allowed for, and is what ``p`` and ``q`` test.
    gsea
        Gene sets along ``r_within``, if any were given.
    """

    gene: str
    table: pd.DataFrame
    gsea: Enrichment | None


def find_gene(cohort: Cohort, name: str) -> str:
    """Give the name under which the cohort's gene is tested."""
    if not (found := match_genes([name], with_own_names(cohort, every_feature=True))):
        raise InputError(
            f"{option('coexpress')} names '{shorten(name)}', which {cohort.facts.source} lacks. Check the spelling."
        )
    return found[name]


def coexpression(
    genes: Genes, gene: str, design: Design, sets: GeneSets | None, *, seed: int, keep_ids: bool
) -> Coexpression:
    """Correlate every other tested gene with ``gene``."""
    names = pd.Index(genes.table["gene"])
    if gene not in names:
        raise NotComputableError(
            f"{shorten(gene)} is too rarely expressed in these samples. Give {option('coexpress')} another gene."
        )
    chosen, others = genes.logged[names.get_loc(gene)], names != gene
    held = np.isfinite(chosen)
    logged, names = genes.logged[np.ix_(others, held)], names[others]
    chosen = (chosen[held] - chosen[held].mean()) / chosen[held].std()
    predictors, blocks = np.column_stack([design.predictors[held], chosen]), pd.factorize(design.blocks[held])[0]
    within, p = _correlations(logged, predictors, blocks)
    if np.isnan(within).all():
        raise NotComputableError(
            f"The samples are too few to correlate genes with {shorten(gene)} within the groups. Leave out "
            f"{option('coexpress')}."
        )
    plain = _correlations(logged, chosen[:, None], np.zeros_like(blocks))[0]
    table = pd.DataFrame({"gene": names, "r": plain, "r_within": within, "p": p, "q": benjamini_hochberg(p)})
    found = None
    if sets is not None:
        found = enrich(pd.Series(within, names)[genes.known[others]], sets, seed=seed, keep_ids=keep_ids)
        found = checked_on_samples(found, logged, names, predictors, blocks)
    return Coexpression(gene, table.sort_values("r_within", ascending=False, kind="stable", ignore_index=True), found)


def _correlations(logged: np.ndarray, predictors: np.ndarray, blocks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give each gene's partial correlation with the last predictor, and its p-value."""
    fit = fit_linear(logged, predictors, blocks)
    error = fit.variance * fit.unscaled_variance
    with np.errstate(divide="ignore", invalid="ignore"):
        return fit.effect / np.sqrt(fit.effect**2 + fit.df * error), two_sided(fit.effect / np.sqrt(error), fit.df)
