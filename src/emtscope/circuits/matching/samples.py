"""Real samples, reduced to the z-scores of a network's genes and put in groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from emtscope.circuits.matching.similarity import ward_clusters
from emtscope.circuits.network import Network
from emtscope.circuits.node_names import is_micro_rna, symbol
from emtscope.clinical.variables import grouping
from emtscope.cohort.gene_matching import match_genes
from emtscope.cohort.gene_matrix import gene_matrix, with_own_names
from emtscope.cohort.grouped import loggable_cohort
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.cohort.model import Cohort
from emtscope.core.errors import InputError, NotComputableError
from emtscope.core.notes import Note
from emtscope.core.options import SampleOptions
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.report.inputs import InputSummary

FEWEST_GENES, _FEWEST_SAMPLES, _MOST_CLUSTERED = 6, 6, 5_000
CLUSTERS = 3
_MOST_MISSING, _MOST_AT_FLOOR = 0.1, 0.9


class Samples(NamedTuple):
    """Samples by nodes, each sample's group, and the gene that each node of the network was read from or why none."""

    z: pd.DataFrame
    groups: pd.Series
    genes: pd.DataFrame
    clustered: bool
    notes: tuple[Note, ...]
    read: InputSummary


def samples_to_match(
    network: Network,
    data: "Expression | None",
    clinical: Clinical,
    group: str | None,
    options: SampleOptions,
    *,
    perturbed: bool,
) -> Samples | None:
    """Read and check them, so that a fault shows before the simulation. None if there is nothing to match."""
    if data is None:
        given = {"clinical": clinical, "group": group} | {
            name: options.get(name) for name in SampleOptions.__annotations__
        }
        if idle := [name for name, value in given.items() if isinstance(value, pd.DataFrame) or value]:
            raise InputError(f"{option(idle[0])} describes real samples. Give those with {option('match')}.")
        return None
    if perturbed:
        raise InputError(
            f"{option('match')} compares the unperturbed network with samples. Leave the perturbations out."
        )
    return _read(network, data, clinical, group, options)


def _read(network: Network, data: Expression, clinical: Clinical, group: str | None, options: SampleOptions) -> Samples:
    cohort, notes = loggable_cohort(load_cohort(data, clinical, options, columns=[group])), list[Note]()
    groups = None if group is None else grouping(cohort.samples, group, notes, among=options.get("patient"))
    levels, genes = _levels(network, cohort)
    if levels.shape[1] < FEWEST_GENES:
        raise NotComputableError(
            f"Matching ranks genes, and needs {FEWEST_GENES} of {network.name} that vary in {cohort.facts.source}; it "
            f"has {listing(levels.columns) or 'none'}. Name the network's nodes by their gene symbols, and give "
            f"{option('platform')} if the data's features are probes."
        )
    # A sample in which all these genes read alike is empty.
    kept = (levels.notna().all(axis=1) & (levels.std(axis=1) > 0)).to_numpy()
    if groups is not None:
        kept = kept & groups.notna().to_numpy()
    if not kept.all():
        notes.append(Note("left-out", f"{count((~kept).sum(), 'sample')} with missing values went unmatched."))
    if kept.sum() < _FEWEST_SAMPLES:
        raise NotComputableError(
            f"Matching compares each gene between samples, and needs {_FEWEST_SAMPLES} of them, not {kept.sum()}."
        )
    z = ((levels[kept] - levels[kept].mean()) / levels[kept].std()).fillna(0)
    if groups is not None:
        return Samples(
            z, groups[kept].cat.remove_unused_categories(), genes, False, tuple(notes), InputSummary.of(cohort)
        )
    if len(z) > _MOST_CLUSTERED:
        raise NotComputableError(
            f"Over {_MOST_CLUSTERED:,} samples are not clustered. Give {option('group', 'COLUMN')}."
        )
    clusters = pd.Series([f"cluster {k + 1}" for k in ward_clusters(z.to_numpy(), CLUSTERS)], z.index, "category")
    return Samples(z, clusters, genes, True, tuple(notes), InputSummary.of(cohort))


def _levels(network: Network, cohort: Cohort) -> tuple[pd.DataFrame, pd.DataFrame]:
    named = with_own_names(cohort)
    # What a table of mRNAs lists under a microRNA's symbol is its precursor, which says little.
    sought = {
        node: node if node in cohort.features.index else "" if is_micro_rna(node) else symbol(node)
        for node in network.genes
    }
    found = match_genes(filter(None, sought.values()), named)
    gene = pd.Series({node: found.get(name) for node, name in sought.items()}, dtype=object)
    values = gene_matrix(named, gene.fillna("no such gene").tolist(), "highest-mean", log2=True)
    levels = pd.DataFrame(values, cohort.samples.index, network.genes)
    faults = {
        "microRNA": gene.isna() & gene.index.map(is_micro_rna).to_numpy(bool),
        "not in the data": gene.isna(),
        "same gene as another node": gene.duplicated(),
        "missing in many samples": levels.isna().mean() > _MOST_MISSING,
        "undetected in nearly all samples": (levels == levels.min()).sum() > _MOST_AT_FLOOR * levels.count(),
    }
    why = np.select(list(faults.values()), list(faults), "")
    table = pd.DataFrame({"node": network.genes, "gene": gene.to_numpy(), "used": why == "", "why_not": why})
    return levels.loc[:, why == ""], table
