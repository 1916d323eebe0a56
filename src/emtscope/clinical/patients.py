"""Which patient and which kind of tissue each sample comes from, and one tumour for each patient."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from emtscope.clinical.barcodes import loose, tcga
from emtscope.clinical.columns import cells_of, holds_identifiers, text
from emtscope.clinical.repeated_rows import repeating_identifier
from emtscope.clinical.tissue_words import NORMAL, PRIMARY, SECONDARY, kinds_in_words, names_tissue
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten
from emtscope.tables.cell_text import NO_NUMBER, name_key
from emtscope.tables.table import unnumbered

REPEATED = "another sample of the same patient was used"

_PATIENT_COLUMN = re.compile(
    r"(bcr)?(patient|subject|individual|donor|participant)(id|identifier|barcode|code|no|number)?|"
    r"(cases)?case(submitter)?id|casessubmitterid|u?subjid"
)
_SAMPLE_COLUMN = re.compile(r"(sample|geo|record)?(id|name|barcode|accession)|sample|rowname")
_MOST_TISSUES = 8


def sample_names(table: pd.DataFrame) -> pd.Series:
    """Give each row's name: the index of a cohort's samples, else an identifier column, else the row's number."""
    labels = table.index.to_series().astype(str)
    if table.index.name == "sample":
        return labels
    identifiers = [column for column in table if holds_identifiers(table, column)]
    barcodes = (c for c in identifiers if any((code := tcga(str(cell))) and code.sample_type for cell in table[c][:20]))
    column = next(chain(barcodes, (c for c in identifiers if _SAMPLE_COLUMN.fullmatch(name_key(c)))), None)
    if column is None and table.index.dtype == object:
        return labels
    numbered = f"{table.index.name or 'row'} " + labels
    if column is None:
        return numbered if table.index.is_unique else pd.Series([f"row {i}" for i in range(len(table))], table.index)
    cells = cells_of(table[column])
    return cells.where(cells.notna(), numbered)


def patient_column(table: pd.DataFrame) -> str | None:
    """Give the column that is named like one of patients, or that holds their TCGA barcodes."""
    named = (column for column in table if _PATIENT_COLUMN.fullmatch(name_key(column)))
    barcodes = (
        column
        for column in table.select_dtypes(exclude="number")
        if len(first := table[column][:1000].dropna()[:20])
        and all((c := tcga(str(x))) and not c.sample_type for x in first)
    )
    return next(chain(named, barcodes), None)


def patients_by_name(table: pd.DataFrame) -> pd.Series:
    """Give each sample's patient from its name alone."""
    names = sample_names(table)
    return pd.Series([code.patient if (code := tcga(name)) else unnumbered(name) for name in names], table.index)


def patients_of(table: pd.DataFrame, patient: str | None) -> pd.Series:
    """Give each sample's patient: from the named column, one that is found, a TCGA barcode, or the sample's name."""
    own = patients_by_name(table)
    patient = (
        patient or patient_column(table) or (None if table.index.name == "sample" else repeating_identifier(table))
    )
    if patient is None:
        return own
    cells = text(table, patient)
    first = {loose(cell): cell for cell in cells.dropna()[::-1]}
    return cells.map(lambda cell: first[loose(cell)], na_action="ignore").where(cells.notna(), own)


def tissue_kinds(table: pd.DataFrame) -> np.ndarray:
    """Give PRIMARY, SECONDARY (metastasis, recurrence) or NORMAL, from TCGA's sample type or a tissue column."""
    kinds = np.full(len(table), PRIMARY)
    for column in table:
        if pd.api.types.is_numeric_dtype(table[column]):
            continue
        if names_tissue(column) or (_few_labels(table[column])):
            cells = cells_of(table[column])
            if found := kinds_in_words(
                column, [cell for cell in cells.dropna().unique() if cell.lower() not in NO_NUMBER]
            ):
                kinds = np.maximum(kinds, cells.map(found).fillna(PRIMARY).to_numpy(int))
    for i, name in enumerate(sample_names(table)):
        if (code := tcga(name)) and code.sample_type:
            kinds[i] = (
                NORMAL if code.sample_type >= "10" else PRIMARY if code.sample_type in ("01", "03", "09") else SECONDARY
            )
    return kinds


def normal_tissue(table: pd.DataFrame) -> np.ndarray:
    """Tell which samples are of normal tissue."""
    return tissue_kinds(table) == NORMAL


def labelled_like_tumours(normal: np.ndarray, labels: pd.Series) -> np.ndarray:
    """Tell which ``normal`` samples share a label with a tumour, and so do not count in their group.

    A patient's stage or subtype describes the tumour. Normal tissue stays only where it is a group of its own.
    """
    return normal & labels.isin(labels[~normal].dropna().unique()).to_numpy()


def _few_labels(column: pd.Series) -> bool:
    return column[:1000].nunique() <= _MOST_TISSUES and column.nunique() <= _MOST_TISSUES


def normal_by_name_only(tumours: pd.DataFrame) -> list[Note]:
    """Say where 'Normal' in a column such as 'type' was kept, since it may be a subtype."""
    return [
        caution(
            "may-be-normal-tissue",
            f"In '{shorten(name)}', '{cell}' was not taken for normal tissue. If it is, leave it out with "
            f"{option('where', f'{shorten(name)}!={cell}')}.",
        )
        for name in filter(names_tissue, tumours)
        if tumours[name].nunique() > 1
        for cell in cells_of(tumours[name]).dropna().unique()
        if cell.casefold() in ("normal", "healthy")
    ]


def one_per_patient(
    table: pd.DataFrame,
    usable: np.ndarray,
    *,
    patient: str | pd.Series | None,
    repeats: Repeats,
    used: Sequence[pd.Series] | None,
    averaged: bool = False,
    times: pd.Series | None = None,
) -> np.ndarray:
    """Give for each usable row why it is left out, or '' for the one tumour that stands for its patient.

    Normal tissue goes, and a primary tumour is preferred to a metastasis. Rows that remain for one patient are the
    same observation only if they agree in all the ``used`` columns; None says that they never are. If their values
    were ``averaged``, the further rows did count. Rows with different ``times`` may be visits. ``patient`` is a
    column's name, or each row's patient.
    """
    reasons = np.full(len(table), "", dtype=object)
    kinds, patients = (
        tissue_kinds(table),
        np.asarray(patient if isinstance(patient, pd.Series) else patients_of(table, patient)),
    )
    if _normal_is_compared(kinds == NORMAL, patients, used or []):
        kinds[kinds == NORMAL] = PRIMARY
    reasons[labelled_like_tumours(kinds == NORMAL, pd.Series(usable).where(usable))] = "normal tissue"
    rows = pd.DataFrame({"patient": patients, "kind": kinds, "name": sample_names(table).to_numpy()})
    rows = rows[usable & (reasons == "")]
    later = rows["kind"] > rows.groupby("patient")["kind"].transform("min")
    reasons[rows.index[later]] = "metastasis or recurrence of a patient with a primary tumour"
    rows = rows[~later].assign(gaps=sum(column.isna().to_numpy()[rows.index[~later]] for column in used or []))
    rows = rows.sort_values(["gaps", "name"] if repeats == "stop" else "name", kind="stable")
    again = rows.duplicated("patient")
    if again.any() and repeats == "stop" and len(differing := _differing(rows["patient"], used)):
        example = rows.loc[rows["patient"] == differing[0], "name"]
        has = listing(example) if example.nunique() > 1 else f"{len(example):,} rows that cannot count as one"
        advice = advice_on_repeats()
        if times is not None and 2 * len(_differing(rows["patient"], [times])) > len(differing):
            advice = (
                "Their times differ, so they may be repeated visits. Keep one row for each patient: that of the "
                f"event, or else of the last visit. {advice_on_patients()}"
            )
        raise InputError(
            f"Survival needs one tumour per patient, but samples repeat for {count(len(differing), 'patient')}; "
            f"{shorten(differing[0])} has {has}. {advice}"
        )
    reasons[rows.index[again]] = "already in the mean" if averaged else REPEATED
    return reasons


def _normal_is_compared(normal: np.ndarray, patients: np.ndarray, used: Sequence[pd.Series]) -> bool:
    """Tell whether the analysis is of benign or healthy people against others, who are then a group of their own."""
    if not normal.any() or normal.all() or not set(patients[normal]).isdisjoint(patients[~normal]):
        return False
    labels = (column for column in used if _few_labels(column) and column[normal].notna().any())
    return any(not labelled_like_tumours(normal, column).any() for column in labels)


def advice_on_repeats() -> str:
    """Say what can be done about several samples of one patient."""
    return (
        f"Choose among them with {option('where')}, or keep each patient's first by name with "
        f"{option('repeats', 'first')}. {advice_on_patients()}"
    )


def advice_on_patients() -> str:
    """Say what to do if rows were wrongly taken for one patient's."""
    return f"If they are different patients, name the column that tells patients apart with {option('patient')}."


def _differing(patients: pd.Series, used: Sequence[pd.Series] | None) -> np.ndarray:
    """Give the patients for whom a later row says something that the first does not. An empty cell says nothing."""
    again = patients.duplicated().to_numpy()
    if not used:
        return patients[again].unique()
    codes = np.column_stack([pd.factorize(column)[0][patients.index] for column in used])
    first = np.flatnonzero(~again)[pd.factorize(patients)[0]]
    return patients[((codes != codes[first]) & (codes >= 0)).any(axis=1)].unique()
