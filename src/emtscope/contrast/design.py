"""Which samples are compared, and what the comparison allows for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.clinical.columns import level_key, levels
from emtscope.clinical.derived import PRODUCT_OF
from emtscope.clinical.design import design_matrix, held_levels, is_factor
from emtscope.clinical.patients import normal_tissue, patients_of
from emtscope.clinical.variables import covariates_of, grouping, reference_levels
from emtscope.cohort.grouped import left_out_notes, reasons_to_leave_out
from emtscope.contrast.expression.linear import within_blocks
from emtscope.core.choices import Repeats
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, caution
from emtscope.core.spelling import option
from emtscope.core.wording import count, listing, shorten

FEWEST_IN_GROUP = 2
_SMALL_GROUP = 5


@dataclass(frozen=True)
class Design:
    """A comparison of the group ``case`` against ``baseline``. Arrays have a row for each sample that is used."""

    by: str
    case: str
    baseline: str
    samples: pd.DataFrame
    """``sample group left_out``, for every sample of the cohort."""
    in_case: np.ndarray
    patients: np.ndarray
    predictors: np.ndarray
    """The covariates' columns, standardised, then 1 for the case group."""
    blocks: np.ndarray
    """Each sample's pair, numbered from 0; all 0 without pairs."""
    covariates: tuple[str, ...]
    paired_by: str | None

    @property
    def used(self) -> np.ndarray:
        """Which samples of the cohort are compared."""
        return (self.samples["left_out"] == "").to_numpy()

    @property
    def sizes(self) -> tuple[int, int]:
        """The numbers of case and of baseline samples."""
        return int(self.in_case.sum()), int((~self.in_case).sum())


def make_design(
    samples: pd.DataFrame,
    group: str,
    contrast: Sequence[str],
    covariates: Sequence[str],
    paired: str | None,
    notes: list[Note],
    *,
    patient: str | None,
    repeats: Repeats,
) -> Design:
    """Read the columns, and stop where they cannot support a comparison."""
    # Of matched samples, every one is analysed.
    among = patient if paired is None else ~normal_tissue(samples)
    column = grouping(samples, group, notes, among=among)
    groups = _two_groups(column, contrast)
    baseline, case = groups.cat.categories
    adjusters = covariates_of(samples, covariates, notes, besides=[column], among=among)
    if any(column.name in adjuster.attrs.get(PRODUCT_OF, ()) for adjuster in adjusters):
        raise InputError(
            f"{option('covariates')} holds an interaction with the groups, which leaves no one difference to test. "
            f"Compare the groups within each subgroup instead, with {option('where')}."
        )
    pairs = None if paired is None else levels(samples, paired, most=None)
    needed = [column, *adjusters, *([] if pairs is None else [pairs])]
    complete = np.logical_and.reduce([values.notna() for values in needed])
    reasons = reasons_to_leave_out(samples, groups.where(complete), patient=patient, repeats=repeats)
    for values in needed[::-1]:
        reasons[values.isna().to_numpy()] = f"no value in '{shorten(values.name)}'"
    reasons[(groups.isna() & column.notna()).to_numpy()] = "in neither of the two groups"
    if pairs is not None:
        sides = groups.where(reasons == "").groupby(pairs.cat.codes.to_numpy()).transform("nunique")
        reasons[(reasons == "") & (sides < 2).to_numpy()] = "no partner in the other group"
    used = reasons == ""
    notes += left_out_notes(reasons)
    _check_sizes(groups, reasons)
    if groups[used].value_counts().min() < _SMALL_GROUP:
        notes.append(caution("small-groups", "With groups so small, only large differences can be found."))

    in_case, patients = (groups == case).to_numpy()[used], patients_of(samples, patient).to_numpy()[used]
    if pairs is None and (shared := len(set(patients[in_case]) & set(patients[~in_case]))):
        notes.append(
            caution(
                "unpaired",
                f"Both groups hold samples of {count(shared, 'patient')}, which count as independent. Match them with "
                f"{option('paired', 'COLUMN')}.",
            )
        )
    blocks = np.zeros(used.sum(), dtype=int) if pairs is None else pd.factorize(pairs[used])[0]
    predictors, kept = _predictors(adjusters, np.flatnonzero(used), in_case, blocks, notes)
    table = pd.DataFrame({"sample": samples.index, "group": groups.array, "left_out": reasons})
    paired_by = None if pairs is None else str(pairs.name)
    return Design(str(column.name), case, baseline, table, in_case, patients, predictors, blocks, kept, paired_by)


def _two_groups(column: pd.Series, contrast: Sequence[str]) -> pd.Series:
    """Give categories that are the baseline and then the case."""
    held, name = list(column.cat.remove_unused_categories().cat.categories), shorten(column.name)
    if len(held) < 2:
        raise InputError(
            f"Two groups are needed, but '{name}' holds {f'only {listing(held)}' if held else 'nothing'} for these "
            f"samples. Choose another column with {option('group')}, or check {option('where')}."
        )
    if not contrast and len(held) > 2:
        first, last = shorten(held[0]), shorten(held[-1])
        raise InputError(
            f"'{name}' holds {len(held)} groups: {listing(held, 10)}. Choose two, as in "
            f"{option('contrast', [last, first])}, or one against the rest, as in {option('contrast', last)}."
        )
    contrast = [str(level).strip() for level in (str(contrast[0]).split(",") if len(contrast) == 1 else contrast)]
    # A value may hold a comma itself.
    whole = [level for level in held if level_key(level).replace(", ", ",") == level_key(",".join(contrast))]
    spelt = (reference_levels([column], {str(column.name): level}, "contrast")[str(column.name)] for level in contrast)
    chosen = whole or list(spelt) or held[::-1]
    if len(chosen) > 2 or len(set(chosen)) < len(chosen):
        raise InputError(
            f"{option('contrast')} takes one group, or two different ones, of '{name}': {listing(held, 10)}."
        )
    others = [level for level in held if level not in chosen]
    if len(chosen) == 1 and len(others) > 1:
        chosen.append(f"not {chosen[0]}")
        column = column.astype(object).mask(column.isin(others), chosen[1])
    case, baseline = [*chosen, *others][:2]
    return column.astype(object).where(column.isin([baseline, case])).astype(pd.CategoricalDtype([baseline, case]))


def _check_sizes(groups: pd.Series, reasons: np.ndarray) -> None:
    for level, size in groups[reasons == ""].value_counts().items():
        if size < FEWEST_IN_GROUP:
            lost = dict.fromkeys(filter(None, reasons[(groups == level).to_numpy()]))
            raise InputError(
                f"The group '{shorten(level)}' of '{shorten(groups.name)}' has {count(size, 'usable sample')}, and "
                f"at least {FEWEST_IN_GROUP} are needed to see how samples vary. "
                + (f"Its others were left out: {'; '.join(lost)}. " if lost else "")
                + f"Choose larger groups with {option('group')} or {option('contrast')}."
            )


def _predictors(
    adjusters: Sequence[pd.Series], rows: np.ndarray, in_case: np.ndarray, blocks: np.ndarray, notes: list[Note]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Keep the covariates' columns that add something to the pairs and to each other."""

    def adds(column: np.ndarray) -> bool:
        matrix = within_blocks(np.column_stack([*columns, column])[None], np.ones((1, len(blocks), 1)), blocks)[0]
        return bool(np.linalg.eigvalsh(matrix.T @ matrix)[0] > 1e-8 * len(blocks))

    columns, kept = list[np.ndarray](), list[str]()
    for values in adjusters:
        before, name = len(columns), shorten(values.name)
        last_level = {str(values.name): held_levels(values, rows)[-1]} if is_factor(values) else None
        for column in design_matrix([values], rows, last_level).x.T:
            if np.ptp(column) and adds(standard := (column - column.mean()) / column.std()):
                columns.append(standard)
        if len(columns) == before:
            notes.append(
                Note(
                    "covariate-dropped",
                    f"'{name}' is not in the model: it is constant, or determined by the pairs or other covariates.",
                )
            )
            continue
        kept.append(str(values.name))
        if not adds(in_case):
            raise InputError(
                f"The groups cannot be told apart from '{name}'{' with the covariates before it' if before else ''}, "
                f"which is completely confounded with them. Leave it out of {option('covariates')}."
            )
    if len(blocks) <= blocks.max() + len(columns) + 2:
        raise InputError(
            f"The model has as many terms as samples ({len(blocks)}), which leaves nothing to test against. Give "
            f"fewer {option('covariates')}."
        )
    return np.column_stack([*columns, in_case]).astype(float), tuple(kept)
