"""Gene lengths, and the conversions of units that need them."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from emtscope.clinical.columns import cells_of, is_numeric, numbers
from emtscope.cohort.model import LENGTH_BIASED, Cohort, to_linear
from emtscope.core.choices import Species, TargetUnits
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.options import GIVEN
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing
from emtscope.genes.identifiers import bare, gene_likeness, kind_of, species_of
from emtscope.genes.reference import exon_lengths
from emtscope.genes.resolve import resolve
from emtscope.io.lengths import gencode, read_lengths
from emtscope.tables.cell_text import name_key

# The median human gene has under 5,000 bases of exons, and spans over 20,000.
_SHORTEST_MEDIAN, _LONGEST_MEDIAN = 50, 12_000
# Whole numbers for fewer genes may be NanoString's, which count molecules whatever their length.
_FEWEST_SEQUENCED_GENES = 1000


def correct_for_length(cohort: Cohort, units: Literal["tpm", "fpkm"] = "tpm") -> tuple[Cohort, tuple[Note, ...]]:
    """Give values in which the genes of a sample can be compared. Every method that does so starts here.

    Read counts and CPM, logged or not, come back as linear TPM or FPKM, with each feature's ``length`` and a note. No
    gene becomes missing. Anything else, UMI counts included, comes back as the same object, without a note.
    """
    return per_length(cohort, units) if needs_lengths(cohort) else (cohort, ())


def per_length(cohort: Cohort, units: Literal["tpm", "fpkm"]) -> tuple[Cohort, tuple[Note, ...]]:
    """Divide counts or CPM by the best length that there is for each feature, and say whose lengths they are."""
    counts = cohort.facts.units == "counts"
    length, whose = _best_lengths(cohort)
    linear = to_linear(cohort.values, cohort.facts.scale)
    values = linear / length
    if units == "tpm":
        values *= 1e6 / _totals(values)
    else:
        values *= 1e3 * (1e6 / _totals(linear) if counts else 1)
    said = f"{'Counts' if counts else 'CPM values'} were converted to {units.upper()}, using {whose}."
    cohort = replace(cohort, features=cohort.features.assign(length=length))
    return _converted(cohort, values, units), (Note("length-corrected", said),)


def needs_lengths(cohort: Cohort) -> bool:
    """Tell whether ``correct_for_length`` would change the values."""
    facts = cohort.facts
    sequenced = len(cohort.features) >= _FEWEST_SEQUENCED_GENES or facts.units_evidence == GIVEN
    return has_lengths(cohort) or (facts.units in LENGTH_BIASED and not facts.centred and sequenced)


def _best_lengths(cohort: Cohort) -> tuple[np.ndarray, str]:
    """Give each feature its own length, else the built-in one, else the median of those; and say whose they are."""
    facts, features, built_in = cohort.facts, cohort.features, exon_lengths()
    genes = features["gene"].mask(features["gene"] == "", features.index.to_numpy())
    length = built_in.reindex(genes).to_numpy(float)
    if facts.keep_ids:
        kind = kind_of(names := genes.tolist())
        current = resolve(names, kind, species_of(names, kind))["gene"]
        length = np.where(np.isnan(length), built_in.reindex(current), length)
    whose = "the built-in gene lengths (GENCODE 36" + (", of the human orthologs)" if facts.species == "mouse" else ")")
    if "length" in features:
        own = features["length"].where(features["length"] > 0)
        if facts.lengths_given:
            _check_exon_lengths(own)
        # Some count tables list each gene's span, introns and all.
        if _SHORTEST_MEDIAN <= own.median() <= _LONGEST_MEDIAN:
            length = np.where(own.notna(), own, length)
            whose = "the given gene lengths" if facts.lengths_given else "the gene lengths in the input"
    if unknown := np.isnan(length).sum():
        whose += f" and the median length for {count(unknown, 'feature')} without one"
    return np.nan_to_num(length, nan=built_in.median()), whose


def with_lengths(features: pd.DataFrame, source: Path, species: Species) -> pd.DataFrame:
    """Give the features a ``length``, matching by their own identifiers first and then by gene."""
    path = gencode(species) if source == Path("gencode") and not source.is_file() else source
    table = read_lengths(path)
    named = [column for column in table if re.search("length|width|size|bases", name_key(column))]
    if not named and (table.shape[1] != 2 or not is_numeric(table, table.columns[1])):
        raise InputError(f"{source} has no column 'length'. Its columns are {listing(table.columns, 12)}.")
    column = named[0] if named else table.columns[1]
    lengths = numbers(table, column).to_numpy()
    ids = features.index.tolist()
    kind = kind_of(ids)
    own, found = [bare(name, kind) for name in ids], pd.Series(np.nan, range(len(ids)))
    columns = [
        names
        for name in table
        if name != column and gene_likeness(names := cells_of(table[name]).fillna("").tolist()) > 0.1
    ]

    def look_up(keys: list[str], wanted: list[str]) -> pd.Series:
        known = pd.Series(lengths, keys)[lambda length: (length > 0) & (length.index != "")]
        return known.groupby(level=0).max().reindex(wanted).reset_index(drop=True)

    for names in columns:
        found = found.fillna(look_up([bare(name, kind) for name in names], own))
    for names in columns:
        genes = resolve(names, kind_of(names), species_of(names, kind_of(names)))["gene"].tolist()
        found = found.fillna(look_up(genes, features["gene"].tolist()))
    if found[(features["gene"] != "").to_numpy() | (features["gene"] == "").all()].notna().mean() < 0.5:
        raise InputError(
            f"{source} has lengths for only {found.count():,} of the {count(len(ids), 'feature')} ({listing(ids, 3)}). "
            "Give lengths for the same species and kind of identifier."
        )
    return features.assign(length=found.to_numpy())


def has_lengths(cohort: Cohort) -> bool:
    """Tell whether the values are counts whose genes' lengths came with them, or from the user."""
    return cohort.facts.units in LENGTH_BIASED and "length" in cohort.features and not cohort.facts.centred


def to_units(cohort: Cohort, units: TargetUnits) -> Cohort:
    """Convert to linear CPM, FPKM or TPM, by the cohort's own lengths where it needs any. A gene without one is NaN."""
    facts = cohort.facts
    possible = {"counts": "cpm fpkm tpm", "cpm": "cpm fpkm tpm", "umi": "cpm tpm", "fpkm": "fpkm tpm", "tpm": "tpm"}
    if facts.centred or units not in possible.get(facts.units, ""):
        held = "gene-centred" if facts.centred else f"in {facts.units} units"
        raise InputError(
            f"{facts.source} is {held}, which cannot become {units.upper()}. If that is wrong, give {option('units')}."
        )
    values = to_linear(cohort.values, facts.scale)
    if facts.units in ("counts", "umi"):
        values = values / _totals(values) * 1e6
    if facts.units in LENGTH_BIASED and units != "cpm":
        length = cohort.features["length"].where(cohort.features["length"] > 0)
        _check_exon_lengths(length)
        values = values / length.to_numpy() * 1e3
    if units == "tpm" and facts.units != "tpm":
        values = values / _totals(values) * 1e6
    return _converted(cohort, values, units)


def _check_exon_lengths(length: pd.Series) -> None:
    if length.median() > _LONGEST_MEDIAN:
        raise InputError(
            f"The gene lengths have a median of {length.median():,.0f} bases, so they include introns. Give exon "
            f"lengths with {option('gene_lengths', 'FILE')}, or {option('gene_lengths', 'gencode')}."
        )
    if length.median() < _SHORTEST_MEDIAN:
        raise InputError(f"The gene lengths have a median of {length.median():.3g}. Give them in bases.")


def _converted(cohort: Cohort, values: np.ndarray, units: TargetUnits) -> Cohort:
    evidence = f"converted from {cohort.facts.units}"
    facts = cohort.facts.with_units(units, evidence).with_scale("linear", evidence)
    return replace(cohort, values=values, facts=facts)


def _totals(values: np.ndarray) -> np.ndarray:
    """Sum each sample; NaN for an empty one."""
    # nansum copies the whole matrix.
    if np.isnan(total := values.sum(axis=1, keepdims=True)).any():
        total = np.nansum(values, axis=1, keepdims=True)
    return np.where(total > 0, total, np.nan)
