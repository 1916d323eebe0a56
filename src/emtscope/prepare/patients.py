"""Which patient and which kind of tissue each sample comes from, and one tumour for each patient."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np
import pandas as pd

from emtscope.choices import Repeats
from emtscope.errors import InputError
from emtscope.io.cells import name_key
from emtscope.prepare.barcodes import loose, tcga, unnumbered
from emtscope.prepare.columns import cells_of, holds_identifiers, text
from emtscope.wording import count, listing, shorten

PRIMARY, SECONDARY, NORMAL = 0, 1, 2

_PATIENT_COLUMN = re.compile(
    r"(bcr)?(patient|subject|individual|donor|participant)(id|identifier|barcode|code|no|number)?|case(submitter)?id"
)
_SAMPLE_COLUMN = re.compile(r"(sample|geo)?(id|name|barcode|accession)|sample|rowname")
_TISSUE_COLUMN = re.compile(
    r"(tissue|sample|specimen)(type|status|class)|tissue|type|tumou?rdescriptor|tumou?rnormal|source(name)?|condition"
)
_NORMAL_TISSUE = re.compile(r"\b(normal|healthy|adjacent|non.?(tumou?r\w*|cancer\w*|malignant|neoplastic))\b(?!.like)")
_SECONDARY_TISSUE = re.compile(r"(?<!non.)(?<!non)(?<!no )(metasta|recurren|relapse)")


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


def patients_of(table: pd.DataFrame, patient: str | None) -> pd.Series:
    """Give each sample's patient: from the named column, one named like it, a TCGA barcode, or the sample's name."""
    names = sample_names(table)
    own = pd.Series([code.patient if (code := tcga(name)) else unnumbered(name) for name in names], table.index)
    patient = patient or next((column for column in table if _PATIENT_COLUMN.fullmatch(name_key(column))), None)
    if patient is None:
        return own
    cells = text(table, patient)
    first = {loose(cell): cell for cell in cells.dropna()[::-1]}
    return cells.map(lambda cell: first[loose(cell)], na_action="ignore").where(cells.notna(), own)


def tissue_kinds(table: pd.DataFrame) -> np.ndarray:
    """Give PRIMARY, SECONDARY (metastasis, recurrence) or NORMAL, from TCGA's sample type or a tissue column."""
    kinds = np.full(len(table), PRIMARY)
    for column in table:
        if _TISSUE_COLUMN.fullmatch(name_key(column).removesuffix("ch1")):
            cells = cells_of(table[column]).fillna("")
            kinds = np.maximum(kinds, cells.map({cell: _kind_in_words(cell) for cell in cells.unique()}).to_numpy())
    for i, name in enumerate(sample_names(table)):
        if (code := tcga(name)) and code.sample_type:
            kinds[i] = (
                NORMAL if code.sample_type >= "10" else PRIMARY if code.sample_type in ("01", "03", "09") else SECONDARY
            )
    return kinds


def one_per_patient(
    table: pd.DataFrame, usable: np.ndarray, *, patient: str | None, repeats: Repeats, used: Sequence[pd.Series] | None
) -> np.ndarray:
    """Give for each usable row why it is left out, or '' for the one tumour that stands for its patient.

    Normal tissue goes, and a primary tumour is preferred to a metastasis. Rows that remain for one patient are the
    same observation only if they agree in all the ``used`` columns; None says that they never are.
    """
    reasons = np.full(len(table), "", dtype=object)
    kinds, patients = tissue_kinds(table), patients_of(table, patient).to_numpy()
    if (kinds[usable] != NORMAL).any():
        reasons[usable & (kinds == NORMAL)] = "normal tissue"
    rows = pd.DataFrame({"patient": patients, "kind": kinds, "name": sample_names(table).to_numpy()})
    rows = rows[usable & (reasons == "")]
    later = rows["kind"] > rows.groupby("patient")["kind"].transform("min")
    reasons[rows.index[later]] = "metastasis or recurrence of a patient with a primary tumour"
    rows = rows[~later].sort_values("name", kind="stable")
    again = rows.duplicated("patient")
    if again.any() and repeats == "stop":
        seen = rows[["patient"]].assign(**{str(i): c.to_numpy()[rows.index] for i, c in enumerate(used or [])})
        differing = rows["patient"][again & ~seen.duplicated() if used else again].unique()
        if len(differing):
            example = rows.loc[rows["patient"] == differing[0], "name"]
            raise InputError(
                f"Survival needs one tumour per patient, but samples repeat for {count(len(differing), 'patient')}; "
                f"{shorten(differing[0])} has {listing(example)}. Choose among them with --where, or keep each "
                "patient's first by name with --repeats first. If they are different patients, name the column "
                "that tells patients apart with --patient."
            )
    reasons[rows.index[again]] = "another sample of the same patient was used"
    return reasons


def _kind_in_words(cell: str) -> int:
    # 'Tumour with matched normal' and 'primary, with metastasis' are what comes before the 'with'.
    words = re.split(r"\bwith(?:out)?\b", cell.lower().replace("_", " "))[0]
    return NORMAL if _NORMAL_TISSUE.search(words) else SECONDARY if _SECONDARY_TISSUE.search(words) else PRIMARY
