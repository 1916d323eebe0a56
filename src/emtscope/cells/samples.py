"""Which sample each cell is from, and which column marks the malignant cells."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from emtscope.clinical.columns import levels, name_words
from emtscope.cohort.model import Dataset
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, count, shorten
from emtscope.tables.table import make_unique

ALL_CELLS = "all cells"
# The finest unit first: doublets form within one suspension.
_USUAL_NAMES = ("sample", "biosample", "origident", "run", "library", "donor", "patient")
_ENDING = re.compile("(id|name)s?$")
_FEWEST_CELLS_A_SAMPLE = 5
_MOST_SAMPLES = 20_000
_MALIGNANT = re.compile(
    r"(?i)(?!.*(non|normal|associated))(.*malignant.*|(tumou?r|cancer)([ _.]?(cells?|epithel.*))?|aneuploid)"
)
_STROMAL = re.compile(r"(?i)(?!.*like)(.*(fibroblast|endothelial|pericyte).*|[a-z]{0,2}CAFs?)")
_MOST_LABELS, _CELLS_LOOKED_AT = 100, 5000


def refuse_by(cohort: Dataset, by: Sequence[str]) -> None:
    """Stop if the cells' samples are named, but there are no cells."""
    if by and not cohort.facts.single_cell:
        raise InputError(
            f"{option('by')} names the samples of single cells, but {cohort.facts.source} is read as bulk samples or "
            f"summed by {option('pseudobulk')}. Leave it out, or give {option('single_cell', True)}."
        )


def sample_column(table: pd.DataFrame) -> str | None:
    """Find the column that names the samples by its own name, if it tells several apart."""
    names = {_ENDING.sub("", "".join(name_words(name))): name for name in reversed(table.columns)}
    found = (names[usual] for usual in _USUAL_NAMES if usual in names)
    return next((name for name in found if 1 < table[name].nunique() <= len(table) / _FEWEST_CELLS_A_SAMPLE), None)


def samples_of(table: pd.DataFrame, by: Sequence[str], notes: list[Note]) -> pd.Series:
    """Give each cell's sample as a category: by the columns ``by``, else by a usual column, else one for all.

    The series is named after its columns, and has no name if there are none.
    """
    if not by and (found := sample_column(table)) is not None:
        by = [found]
        notes.append(
            Note("samples-found", f"The samples are those of '{shorten(found)}'; {option('by')} names others.")
        )
    if not by:
        said = f"All cells are taken as one sample. If they are of several, name the column with {option('by')}."
        notes.append(Note("one-sample", said))
        return pd.Series(pd.Categorical.from_codes(np.zeros(len(table), int), [ALL_CELLS]))
    labels = [levels(table, name, most=_MOST_SAMPLES).reset_index(drop=True) for name in dict.fromkeys(by)]
    grouped, name = labels[0].groupby(labels, observed=True), all_of([str(label.name) for label in labels])
    if not 0 < grouped.ngroups <= _MOST_SAMPLES:
        raise InputError(f"{option('by')} takes 1 to {_MOST_SAMPLES:,} samples, but '{name}' has {grouped.ngroups:,}.")
    names = make_unique([" ".join(key) for key in grouped.size().index.to_frame().itertuples(index=False)])
    samples = pd.Series(pd.Categorical.from_codes(grouped.ngroup().fillna(-1).astype(int), names), name=name)
    if unnamed := samples.isna().sum():
        notes.append(
            Note("cells-left-out", f"No sample holds the {count(unnamed, 'cell')} without a value in '{name}'.")
        )
    return samples


def malignant_condition(table: pd.DataFrame) -> str | None:
    """Find a label that marks the malignant cells, and give it as a condition such as 'cell_type=Malignant'."""
    found = [(name, label, labels) for name, labels in _labels(table) for label in filter(_MALIGNANT.fullmatch, labels)]
    # Plain 'tumour' may be where a sample was taken, unless it stands among cell types.
    return next(
        (
            f"{name}={label}"
            for name, label, labels in found
            if label.lower() not in ("tumor", "tumour", "cancer") or any(map(_STROMAL.fullmatch, labels))
        ),
        None,
    )


def stromal_label(table: pd.DataFrame) -> str | None:
    """Find a label such as 'Fibroblasts' beside other labels of its column."""
    return next((label for _, labels in _labels(table) for label in filter(_STROMAL.fullmatch, labels)), None)


def _labels(table: pd.DataFrame) -> Iterator[tuple[str, list[str]]]:
    for name, column in table.iloc[:: max(1, len(table) // _CELLS_LOOKED_AT)].select_dtypes(exclude="number").items():
        if 1 < len(labels := column.dropna().astype(str).unique().tolist()) <= _MOST_LABELS:
            yield str(name), labels
