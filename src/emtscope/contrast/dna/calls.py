"""Mutations and copy number as one call for each gene or region and assayed sample."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.patients import normal_tissue
from emtscope.contrast.dna import effects
from emtscope.contrast.dna.assays import samples_of, stated_as_assayed
from emtscope.contrast.dna.gistic import CopyNumber, copy_number_from_frame, read_copy_number
from emtscope.contrast.dna.mutations import mutations_from_frame, read_mutations
from emtscope.core.errors import InputError
from emtscope.core.file_names import file_name
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, number, shorten

Source: TypeAlias = str | Path | pd.DataFrame
MUTATION_KINDS = (*effects.KINDS, "several")
COPY_NUMBER_KINDS = ("gain", "high gain", "loss", "deep loss", "altered")
_PASSED = ("", ".", "pass", "wga", "native_wga_mix")
_NOT_SOMATIC = r"germline.*|loh|wild.?type|none|post.?transcriptional.*"
_REFUTED = r"redacted|invalid|wild.?type"
_MOST_UNKNOWN = 0.05
_FEW_GENES, _FEWEST_TO_ESTIMATE, _MOST_WITHOUT_A_ROW = 50, 20, 0.1


@dataclass(frozen=True)
class Calls:
    """``codes`` are ``features`` by assayed samples: 0 unaltered, -1 unknown, else a position in ``kinds`` from 1."""

    source: str
    features: pd.DataFrame
    codes: np.ndarray
    kinds: tuple[str, ...]
    assayed: np.ndarray
    """Which of the samples have a column."""
    burden: np.ndarray


def mutation_calls(
    source: Source, samples: pd.DataFrame, notes: list[Note], *, patient: str | None, assayed: str | None
) -> Calls:
    """Call the genes with a non-silent mutation. Without the column ``assayed``, the file shows which samples were."""
    name = "the table of mutations" if isinstance(source, pd.DataFrame) else file_name(source)
    rows, sequenced = (
        (mutations_from_frame(name, source), []) if isinstance(source, pd.DataFrame) else read_mutations(Path(source))
    )
    rows = _somatic(name, rows[rows["id"] != ""], notes)
    rows = rows.assign(sample=_owners(name, rows, samples, patient), kind=_kinds(name, rows, notes))
    counted = _sequenced(name, rows, sequenced, samples, notes, patient=patient, assayed=assayed)

    rows = rows[rows["sample"].isin(np.flatnonzero(counted)) & (rows["kind"] > effects.SILENT)]
    rows = rows.assign(key=rows["gene"].str.upper())[~rows["gene"].str.upper().isin(["", ".", "UNKNOWN"])]
    if "position" in rows:
        # Aliquots and transcripts list one mutation again.
        again = rows.duplicated([column for column in ("sample", "key", "position", "allele") if column in rows])
        rows = rows[~again | (rows["position"] == "")]
    gene = pd.factorize(rows["key"], sort=True)[0]
    column = (np.cumsum(counted) - 1)[rows["sample"]]
    calls = np.zeros((gene.max(initial=-1) + 1, counted.sum()), dtype=np.int8)
    calls[gene, column] = np.where(rows.duplicated(["sample", "key"], keep=False), len(MUTATION_KINDS), rows["kind"])
    features = pd.DataFrame({"gene": rows["gene"].to_numpy()[np.unique(gene, return_index=True)[1]]})
    return Calls(name, features, calls, MUTATION_KINDS, counted, np.bincount(column, minlength=counted.sum()))


def copy_number_calls(source: Source, samples: pd.DataFrame, *, patient: str | None) -> Calls:
    """Call peaks in their own direction, and genes in both. A sample is assayed if it has a column."""
    name = "the table of copy number" if isinstance(source, pd.DataFrame) else file_name(source)
    table = copy_number_from_frame(name, source) if isinstance(source, pd.DataFrame) else read_copy_number(Path(source))
    owner = np.where(np.isnan(table.values).all(axis=0), -1, samples_of(name, table.ids, samples, patient))
    # Of a tumour's aliquots the first by name counts, whatever the order of the columns.
    by_name = np.array([i for i in np.argsort(table.ids, kind="stable") if owner[i] >= 0], dtype=int)
    columns = by_name[np.unique(owner[by_name], return_index=True)[1]]
    values, features = table.values[:, columns], table.features
    # cBioPortal's code for a homozygous deletion of part of a gene.
    values[values == -1.5] = -2
    _check_calls(name, table, columns, values)
    signed, direction = (table.values < 0).any(), features["type"].to_numpy()
    level = np.nan_to_num(values).astype(np.int8)
    if signed:
        parts = {"gain": (direction != "loss", level.clip(min=0)), "loss": (direction != "gain", -level.clip(max=0))}
    else:
        parts = {kind or "altered": (direction == kind, level) for kind in ("gain", "loss", "")}
    codes, described = [], []
    for kind, (rows, depth) in parts.items():
        code = COPY_NUMBER_KINDS.index(kind) + np.minimum(depth[rows], 1 if kind == "altered" else 2)
        codes.append(np.where(np.isnan(values[rows]), np.int8(-1), code * (depth[rows] > 0)))
        described.append(features[rows].assign(type=kind))
    calls = np.vstack(codes)
    assayed = np.isin(np.arange(len(samples)), owner)
    return Calls(name, pd.concat(described, ignore_index=True), calls, COPY_NUMBER_KINDS, assayed, (calls > 0).sum(0))


def _sequenced(
    name: str,
    rows: pd.DataFrame,
    sequenced: list[str],
    samples: pd.DataFrame,
    notes: list[Note],
    *,
    patient: str | None,
    assayed: str | None,
) -> np.ndarray:
    """Mark the samples that count: by the column ``assayed``, by the file's list of who was, or by its rows."""
    listed = np.isin(np.arange(len(samples)), rows["sample"])
    if assayed is None and sequenced:
        listed = counted = listed | np.isin(np.arange(len(samples)), samples_of(name, sequenced, samples, patient))
        notes.append(
            Note(
                "sequenced-listed",
                f"{name} lists who was sequenced: {count(counted.sum(), 'patient')} of those compared.",
            )
        )
    elif assayed is None:
        counted = listed
        _check_rows_show_assay(name, rows, int((~listed).sum()), notes)
    elif assayed.lower() == "all" and column_named(samples, assayed) is None:
        counted = listed | ~normal_tissue(samples)
    else:
        counted = stated_as_assayed(samples, assayed)
    if (unlisted := counted & ~listed).any():
        notes.append(
            caution(
                "taken-as-wild-type",
                f"{option('assayed', assayed)} counts as wild type {count(unlisted.sum(), 'patient')} with no row in "
                f"{name} ({listing(samples.index[unlisted], 3)}), whereas the others have a median of "
                f"{number(rows.loc[rows['sample'] >= 0, 'sample'].value_counts().median())}. Check that they were "
                "sequenced for this file.",
            )
        )
    if (denied := listed & ~counted).any():
        notes.append(
            Note(
                "not-assayed", f"'{shorten(assayed)}' leaves out {count(denied.sum(), 'patient')} with rows in {name}."
            )
        )
    return counted


def _check_calls(name: str, table: CopyNumber, columns: np.ndarray, values: np.ndarray) -> None:
    """Refuse ``values``, those of the table's ``columns`` that are used, which are no calls from -2 to 2."""
    if (odd := ~(np.isin(values, range(-2, 3)) | np.isnan(values))).any():
        row, column = np.argwhere(odd)[0]
        raise InputError(
            f"{name} has {number(values[row, column])} for {shorten(table.features['feature'][row])} in "
            f"{shorten(table.ids[columns[column]])}, where a call from -2 to 2 is needed. Give GISTIC's "
            "all_lesions or all_thresholded.by_genes, not segments, log ratios or numbers of copies."
        )
    undirected = table.values[table.features["type"] == ""]
    if not (table.values < 0).any() and (undirected == 2).sum() > max((undirected == 0).sum(), (undirected == 1).sum()):
        raise InputError(
            f"{name} seems to hold numbers of copies: 2 is its commonest value, and none is negative. Calls from -2 to "
            "2 are needed, with 0 for no change. Give GISTIC's all_thresholded.by_genes, or subtract each tumour's "
            "ploidy and limit the result to that range."
        )


def _check_rows_show_assay(name: str, rows: pd.DataFrame, unlisted: int, notes: list[Note]) -> None:
    """Stop where so few genes are listed that many wild-type patients must lack a row, and would be left out."""
    if not unlisted:
        return
    genes, patients = rows["gene"].str.upper(), rows["id"].nunique()
    if genes.nunique() == 1 or (genes.nunique() <= _FEW_GENES and patients >= _FEWEST_TO_ESTIMATE):
        hit = pd.crosstab(rows["id"].to_numpy(), genes.to_numpy()).to_numpy() > 0
        # A gene's frequency is unbiased among the patients whom another gene puts in the file.
        otherwise = hit.sum(axis=1, keepdims=True) > hit
        without_a_row = np.prod(1 - (hit & otherwise).sum(axis=0) / np.maximum(otherwise.sum(axis=0), 1))
        if without_a_row > _MOST_WITHOUT_A_ROW and (rows["kind"] > effects.SILENT).mean() > 0.5:
            raise InputError(
                f"{name} lists only {count(genes.nunique(), 'gene')} ({listing(genes.unique(), 3)}), so the "
                f"{count(unlisted, 'patient')} without a row could be either wild type or not sequenced. Name a "
                f"column that says who was sequenced with {option('assayed')}, or give {option('assayed', 'all')} if "
                "everyone was."
            )
    notes.append(
        Note(
            "taken-as-not-sequenced",
            f"Taken as not sequenced: {count(unlisted, 'patient')} with no row in {name}. "
            f"{option('assayed')} overrides that.",
        )
    )


def _owners(name: str, rows: pd.DataFrame, samples: pd.DataFrame, patient: str | None) -> np.ndarray:
    """Find each row's sample. DNA samples may have names of their own, and then the file's patients serve."""
    codes, ids = pd.factorize(rows["id"])
    try:
        return samples_of(name, list(ids), samples, patient)[codes]
    except InputError:
        if "patient" not in rows:
            raise
        return _owners(name, rows.drop(columns="id").rename(columns={"patient": "id"}), samples, patient)


def _somatic(name: str, rows: pd.DataFrame, notes: list[Note]) -> pd.DataFrame:
    kept = pd.Series(True, rows.index)
    if "filter" in rows:
        kept &= rows["filter"].str.lower().isin(_PASSED)
    # A column that says 'None' throughout was not filled in.
    if "status" in rows and (rows["status"].str.lower() != "none").any():
        kept &= ~rows["status"].str.fullmatch(_NOT_SOMATIC, case=False)
    if "validation" in rows:
        kept &= ~rows["validation"].str.fullmatch(_REFUTED, case=False)
    if not kept.any():
        raise InputError(f"{name} has no somatic mutation that names its patient and passed its filter.")
    if not kept.all():
        notes.append(
            Note(
                "not-somatic",
                f"In {name}, {count((~kept).sum(), 'row')} failed a filter or are not somatic, and do not count.",
            )
        )
    return rows[kept]


def _kinds(name: str, rows: pd.DataFrame, notes: list[Note]) -> np.ndarray:
    kinds = rows["effect"].map({effect: effects.effect_code(effect) for effect in rows["effect"].unique()}).to_numpy()
    if (unknown := kinds == effects.UNKNOWN).any():
        words = listing(effect or "(empty)" for effect in rows["effect"][unknown].value_counts().index)
        said = f"In {name}, the effect is not understood in {count(unknown.sum(), 'row')}: {words}."
        if unknown.mean() > _MOST_UNKNOWN:
            raise InputError(f"{said} Use the terms of MAF or VEP, such as Missense_Mutation or stop_gained.")
        notes.append(Note("unknown-effects", f"{said} They count as silent."))
    return kinds
