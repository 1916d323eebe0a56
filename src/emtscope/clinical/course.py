"""The ordered levels of a time, a dose or a pseudotime."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from emtscope.clinical.amounts import AmbiguousError, Amount, read_amounts
from emtscope.clinical.columns import MOST_LEVELS, find_column, level_key, levels, numbers
from emtscope.clinical.design import is_factor
from emtscope.clinical.expressions import call_in
from emtscope.clinical.level_order import order_of_words
from emtscope.clinical.stage import stages
from emtscope.clinical.variables import covariate, grouping
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.spelling import option
from emtscope.core.wording import all_of, listing, shorten

_PLAIN_ZERO = re.compile(r"0[.,0]* ?[^\W\d_]{0,5}")
_MOST_LONE_VALUES = 12
_MOST_RANGES, _FEWEST_RANGES, _IN_A_RANGE = 10, 3, 5


@dataclass(frozen=True)
class Course:
    """Each row's level, as categories in order.

    Attributes
    ----------
    positions
        Each level's time or dose; empty if only their order is known.
    removed
        The levels, last in order, that follow the removal of the treatment.
    continuous
        Whether the levels are ranges of a number.
    """

    levels: pd.Series
    positions: Mapping[str, float]
    removed: tuple[str, ...] = ()
    continuous: bool = False


def read_course(table: pd.DataFrame, name: str, order: Sequence[str], notes: list[Note]) -> Course:
    """Put a column's values in the stated ``order``, or else in that which they imply; stop if they imply none."""
    course = _read(table, name, order, notes)
    held = course.levels.cat.remove_unused_categories().reset_index(drop=True)
    if len(held.cat.categories) - len(course.removed) < 2:
        values = listing(held.cat.categories) or "none"
        raise InputError(f"{option('along')} needs two times or doses, and '{shorten(held.name)}' has {values}.")
    if not course.continuous:
        treated = [level for level in held.cat.categories if level not in course.removed]
        later = f"; then, after removal of the treatment, {listing(course.removed, 12)}" * bool(course.removed)
        notes.append(Note("order", f"The order of '{shorten(held.name)}' is {listing(treated, 12)}{later}."))
    return replace(course, levels=held)


def _read(table: pd.DataFrame, name: str, order: Sequence[str], notes: list[Note]) -> Course:
    if call_in(table, name):
        if not is_factor(values := covariate(table, name, notes)):
            return _in_ranges(values, notes)
        return _as_stated(values, order) if order else Course(values, {})
    column = table[find_column(table, name)]
    if column.nunique() > MOST_LEVELS and not order:
        # scanpy and Monocle give an infinite pseudotime to cells that the root does not reach.
        finite = column.mask(column.isin([np.inf, "inf", "Inf"])).astype(
            float if column.dtype.kind in "iuf" else object
        )
        return _in_ranges(numbers(finite.to_frame(), str(column.name)), notes)
    values = levels(table, name).cat.remove_unused_categories()
    if order:
        return _as_stated(values, order)
    written = values.cat.categories.tolist()
    try:
        course = _by_amount(values, read_amounts(written, f"Column '{shorten(name)}'") if written else {}, notes)
    except AmbiguousError as reason:
        if is_factor(column) and column.cat.ordered:
            return Course(values, {})
        if stages(table, name) is not None:
            return Course(grouping(table, name, notes), {})
        if implied := order_of_words({level_key(level): level for level in written}):
            return _as_stated(values, implied)
        raise InputError(
            f"The order of '{shorten(name)}' is unclear: {reason}. Give its values, first to last, as "
            f"{option('order')}; or keep the time or dose in a column of its own, and name the treatment with "
            f"{option('group')}."
        ) from None
    # Doses and times of an experiment repeat; measured values, such as ages, often do not.
    lone = (course.levels.value_counts() == 1).mean() > 0.25
    if len(course.positions) > _MOST_LONE_VALUES and lone and not course.removed:
        return _in_ranges(course.levels.map(course.positions).astype(float), notes)
    return course


def _as_stated(values: pd.Series, order: Sequence[str]) -> Course:
    spelling, name = {level_key(level): level for level in values.cat.categories}, shorten(values.name)
    stated = list(dict.fromkeys(level_key(str(level)) for level in order))
    if unknown := [level for level in order if level_key(str(level)) not in spelling]:
        raise InputError(
            f"{option('order')} names '{shorten(unknown[0])}', but '{name}' holds {listing(spelling.values(), 12)}."
        )
    if unplaced := [level for key, level in spelling.items() if key not in stated]:
        raise InputError(
            f"{option('order')} lacks {listing(unplaced)}. Give every value of '{name}', or leave some out with "
            f"{option('where', f'{name}!={shorten(unplaced[0])}')}."
        )
    return Course(values.cat.reorder_categories([spelling[key] for key in stated]), {})


def _by_amount(values: pd.Series, amounts: Mapping[str, Amount], notes: list[Note]) -> Course:
    """Make one level of '24h' and '1d'. Two kinds of control may differ, so they are not merged."""
    alike = defaultdict[Amount, list[str]](list)
    for level, amount in sorted(amounts.items(), key=lambda item: (item[1].removed, item[1].size)):
        alike[amount].append(level)
    if len(starts := alike.get(Amount(0), [])) > 1 and not all(map(_PLAIN_ZERO.fullmatch, starts)):
        raise AmbiguousError(f"both '{shorten(starts[0])}' and '{shorten(starts[1])}' could come first")
    for same in (same for same in alike.values() if len(same) > 1):
        notes.append(Note("levels-merged", f"{all_of([shorten(level) for level in same])} are one level."))
    first = {level: same[0] for same in alike.values() for level in same}
    merged = values.map(first, na_action="ignore").astype(object)
    return Course(
        merged.astype(pd.CategoricalDtype([same[0] for same in alike.values()])),
        {same[0]: amount.size for amount, same in alike.items()},
        tuple(same[0] for amount, same in alike.items() if amount.removed),
    )


def _in_ranges(values: pd.Series, notes: list[Note]) -> Course:
    """Cut a number at its quantiles. A value that many rows share, such as a dose of zero, is not split."""
    n = int(np.clip(values.count() // _IN_A_RANGE, _FEWEST_RANGES, _MOST_RANGES))
    codes = np.ceil(values.rank(method="average") * n / max(values.count(), 1))
    ranges = values.groupby(codes.to_numpy()).agg(["min", "median", "max"])
    # As many digits as tell the ranges apart.
    digits = next((d for d in range(3, 17) if ranges["min"].map(f"{{:.{d}g}}".format).is_unique), 17)
    names = [
        " to ".join(dict.fromkeys(f"{float(f'{end:.{digits}g}'):.{max(digits, 6)}g}" for end in ends))
        for ends in ranges[["min", "max"]].to_numpy()
    ]
    notes.append(Note("ranges", f"'{shorten(values.name)}' was cut into {len(names)} ranges of about equal counts."))
    binned = codes.map(dict(zip(ranges.index, names, strict=True))).astype(pd.CategoricalDtype(names))
    return Course(binned.rename(values.name), dict(zip(names, ranges["median"], strict=True)), continuous=True)
