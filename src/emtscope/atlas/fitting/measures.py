"""Measure the named genes and the EMT scores in an atlas's cohorts, so that a new sample can be ranked among them."""

from collections.abc import Sequence

import numpy as np

from emtscope.atlas.choices import GENES
from emtscope.atlas.fitting.build import Normalised
from emtscope.atlas.percentiles import Distributions, distributions, emt_scores, gene_levels, single_sample_scores
from emtscope.atlas.space import normalise
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.pathways.comparable import gene_blocks

_MOST_GENES = 100
_MOST_SAMPLES = 500
"""Of a cohort; they fix a percentile to within 2 points."""


def named_genes(cohorts: Sequence[Cohort], names: Sequence[str] | None) -> list[str]:
    """Give the genes as the cohorts name them. Each that the user named must be in some cohort."""
    wanted = list(GENES if names is None else names)
    if len(wanted) > _MOST_GENES:
        raise InputError(f"{option('genes')} takes up to {_MOST_GENES} genes, not {len(wanted):,}. Give more as a set.")
    found = {name: gene for cohort in cohorts[::-1] for name, gene in match_genes(wanted, cohort).items()}
    if names is not None and (absent := [name for name in wanted if name not in found]):
        raise InputError(f"{option('genes')} names {listing(absent)}, which no cohort has.")
    return list(dict.fromkeys(found[name] for name in wanted if name in found))


def measure_cohorts(profiles: Normalised, genes: Sequence[str], rng: np.random.Generator) -> Distributions:
    """Keep only quantiles, and no sample's value."""
    scores, measured = list(single_sample_scores()), []
    for whole in profiles.cohorts:
        cohort, levels = whole.select(rng.permutation(len(whole.values)) < _MOST_SAMPLES), []
        for _, block in gene_blocks(cohort, [*genes, *profiles.genes]) if genes else ():
            named, values = np.hsplit(block, [len(genes)])
            levels.append(gene_levels(named, values, normalise(values, profiles.stable)))
        of_genes = np.vstack(levels) if levels else np.empty((len(cohort.values), 0))
        measured.append(np.hstack([of_genes, emt_scores(cohort, scores)[0]]))
    return distributions(genes, scores, measured)
