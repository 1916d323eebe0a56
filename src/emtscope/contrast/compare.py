"""What separates two groups of samples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import pandas as pd

from emtscope.clinical.expressions import columns_in, gene_in
from emtscope.cohort.gene_sets import GeneSets, load_gene_sets
from emtscope.cohort.grouped import loggable_cohort
from emtscope.cohort.load import Clinical, Expression, load_cohort
from emtscope.contrast.choices import Method
from emtscope.contrast.design import Design, make_design
from emtscope.contrast.dna.alterations import Alterations, burden_cautions, compare_alterations, independent_patients
from emtscope.contrast.dna.calls import Source, copy_number_calls, mutation_calls
from emtscope.contrast.enrichment import Enrichment, checked_on_samples, enrich
from emtscope.contrast.expression.coexpression import Coexpression, coexpression, find_gene
from emtscope.contrast.expression.genes import differential_expression
from emtscope.contrast.stroma import StromalDifference, stromal_difference
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions
from emtscope.core.public import public
from emtscope.core.spelling import option
from emtscope.core.wording import all_of
from emtscope.report.inputs import InputSummary
from emtscope.report.result import Result
from emtscope.scores.columns import score_behind


@dataclass(frozen=True)
class Comparison(
    Result, command="compare", title="What separates the groups", presenter="emtscope.contrast.report:comparison_report"
):
    """The result of ``compare``; a part that was not asked for is None.

    Attributes
    ----------
    design
        The groups ``case`` and ``baseline``, and in ``samples`` why any sample was left out.
    genes
        ``gene log2fc mean statistic p q``, from the lowest p up; a positive change is higher in the case group. Then
        ``outlier``, the most extreme sample of a gene that reaches q < 0.05 through a few such; the ``feature`` as
        written; and the ``candidates`` if that could mean another gene.
    method, rescaled
        The test of the genes, and whether samples without counts were first scaled by their median ratios.
    stroma
        How far the groups differ in the stromal score; None where the data give none.
    gsea, coexpression, mutations, copy_number
        Each has its results in ``table``.
    seed
        That of GSEA's random sets.
    """

    design: Design
    genes: pd.DataFrame
    method: Method
    rescaled: bool
    stroma: StromalDifference | None
    gsea: Enrichment | None
    coexpression: Coexpression | None
    mutations: Alterations | None
    copy_number: Alterations | None
    seed: int


@public
def compare(
    data: Expression,
    clinical: Clinical = None,
    *,
    group: str,
    contrast: Sequence[str] = (),
    covariates: Sequence[str] = (),
    paired: str | None = None,
    method: Method = "auto",
    sets: GeneSets | None = None,
    coexpress: str | None = None,
    mutations: Source | None = None,
    assayed: str | None = None,
    copy_number: Source | None = None,
    seed: int = 0,
    repeats: Repeats = "stop",
    **options: Unpack[SampleOptions],
) -> Comparison:
    """Compare two groups in their genes, gene sets, mutations and copy number.

    Parameters
    ----------
    clinical
        One or more tables or named Series, such as scores or risk groups. The ``obs`` of an AnnData serves too.
    group, contrast
        The column of groups, such as ``"arm"`` or ``"median(cancer_emt)"``, and the case and baseline among its values,
        as a list or as ``"high,low"``. One value is set against all the others. By default the later of two is the
        case: high against low, M against E.
    covariates, paired
        Columns to adjust expression for, and the column whose values match samples across the groups.
    method
        ``"auto"`` takes ``"voom"`` for counts, ``"limma-trend"`` for other sequencing units, and ``"limma"`` for the
        rest. ``"edger"`` needs that extra. A limma test that is named takes the values as they are, unscaled.
    sets, seed
        Gene sets for GSEA (a GMT file, ``"hallmark"`` or a mapping of names to genes), and its seed.
    coexpress
        A gene to correlate the others with.
    mutations, assayed
        A MAF or a table of patient, gene and effect, as a file or a DataFrame; and a column that says who was
        sequenced, or ``"all"``. Without it, only patients with a row count, and a file of few genes is refused.
    copy_number
        GISTIC's lesions or thresholded genes, as a file or a DataFrame.
    repeats
        ``"first"`` keeps one sample where a patient has several in a group.

    Returns
    -------
    Comparison
        The tests of genes, and of whatever else was given.

    Examples
    --------
    >>> counts, clinical = emtscope.simulate_cohort(40, 0)
    >>> result = emtscope.compare(counts, clinical, group="subtype", contrast="dedifferentiated")
    >>> strongest = result.genes.head(10)
    """
    if assayed is not None and mutations is None:
        raise InputError(
            f"{option('assayed')} says who was sequenced for {option('mutations')}. Give both, or neither."
        )
    cohort = loggable_cohort(load_cohort(data, clinical, options, columns=[group, *covariates]))
    inputs, notes, patient = (InputSummary.of(cohort),), list[Note](), options.get("patient")
    if made_of := [name for name in columns_in(cohort.samples, group) if gene_in(name) or score_behind(name)]:
        told = "so its own genes, and gene sets that share them, differ by construction"
        notes.append(caution("groups-from-expression", f"The groups are made from {all_of(made_of)}, {told}."))
    design = make_design(cohort.samples, group, contrast, covariates, paired, notes, patient=patient, repeats=repeats)
    cohort = cohort.select(design.used)
    # Whatever can be misspelt or mismatched fails before the long work.
    sets = None if sets is None else load_gene_sets(sets)
    gene = None if coexpress is None else find_gene(cohort, coexpress)
    mutated = changed = None
    if mutations is not None or copy_number is not None:
        eligible = independent_patients(design, notes)
        samples = cohort.samples[eligible]
        if mutations is not None:
            calls = mutation_calls(mutations, samples, notes, patient=patient, assayed=assayed)
            mutated = compare_alterations(calls, design, eligible)
            notes += burden_cautions(mutated)
        if copy_number is not None:
            changed = compare_alterations(copy_number_calls(copy_number, samples, patient=patient), design, eligible)

    genes, gsea, keep_ids = differential_expression(cohort, design, method, notes), None, cohort.facts.keep_ids
    if sets is not None:
        changes = genes.table.set_index("gene")["log2fc"]
        gsea = enrich(changes[genes.known], sets, seed=seed, keep_ids=keep_ids)
        gsea = checked_on_samples(gsea, genes.logged, changes.index, design.predictors, design.blocks)
    together = None if gene is None else coexpression(genes, gene, design, sets, seed=seed, keep_ids=keep_ids)
    stroma = stromal_difference(cohort, design, genes, notes)
    table = genes.table.sort_values("p", kind="stable", ignore_index=True)
    return Comparison(
        design,
        table,
        genes.method,
        genes.rescaled,
        stroma,
        gsea,
        together,
        mutated,
        changed,
        seed,
        notes=tuple(notes),
        inputs=inputs,
    )
