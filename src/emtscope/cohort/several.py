"""Several cohorts: their names, which clinical tables belong to which, and how each is loaded."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeAlias, cast

import pandas as pd

from emtscope.clinical.columns import column_named
from emtscope.clinical.join import join_tables
from emtscope.clinical.patients import patients_of
from emtscope.clinical.tables import Table, Tables, named_tables
from emtscope.cohort.load import Clinical, Expression, load_cohort, read_values
from emtscope.cohort.model import Dataset
from emtscope.core.errors import EmtscopeError, InputError
from emtscope.core.notes import Note, caution
from emtscope.core.options import SampleOptions, SampleOutcomeOptions
from emtscope.core.public import named_columns
from emtscope.core.spelling import option
from emtscope.core.wording import listing, shorten
from emtscope.tables.table import make_unique

_ENDINGS = re.compile(r"(\.(tsv|csv|txt|gct|xlsx?|h5ad|gz))+$", re.IGNORECASE)


@dataclass(frozen=True)
class CohortSource:
    """All that is needed to load one cohort. It shares no state with the others, so any worker can load it."""

    name: str
    data: Expression
    clinical: Clinical = None
    options: SampleOutcomeOptions = field(default_factory=lambda: SampleOutcomeOptions())
    columns: Mapping[str, str] = field(default_factory=dict)
    """What this cohort calls the clinical columns that the analysis names."""
    without: tuple[str, ...] = ()
    """Samples whose patients are left out."""

    def load(self, columns: Sequence[str | None] = ()) -> Dataset:
        """Read the data, join the clinical tables and choose the samples; add the genes and scores in ``columns``."""
        # A cohort without a table need not have the others' column of identifiers.
        options = self.options | {"id": None} if self.clinical is None else self.options
        wanted = [*self.columns.values(), *(str(options.get(name)) for name in ("time", "event"))]
        token = named_columns.set(named_columns.get().union(wanted))
        try:
            tables = named_tables(self.clinical)
        finally:
            named_columns.reset(token)
        values = read_values(self.data, options)
        values = replace(values, facts=values.facts.noting(*self._misnamed([values.samples, *tables.values()])))
        values = replace(values, samples=self._with_common_names(values.samples))
        tables = {name: self._with_common_names(one) for name, one in tables.items()}
        cohort = load_cohort(values, tables, options, columns=columns)
        if not self.without:
            return cohort
        patients = patients_of(cohort.samples, options.get("patient"))
        return cohort.select(~patients.isin(patients[patients.index.isin(self.without)]).to_numpy())

    def _with_common_names(self, table: pd.DataFrame) -> pd.DataFrame:
        found = {name: table[column] for name, own in self.columns.items() if (column := column_named(table, own))}
        return table.assign(**found) if found else table

    def _misnamed(self, tables: Sequence[pd.DataFrame]) -> Iterator[Note]:
        """Other columns of a table of cohorts may hold remarks, so a cell that names no column is no error."""
        for name, own in self.columns.items():
            has_own, has_name = (any(column_named(table, one) for table in tables) for one in (own, name))
            if has_name and not has_own:
                told = (
                    f"There is no column '{shorten(own)}' to stand for '{shorten(name)}', which keeps its own values."
                )
                yield caution("no-such-column", told)

    def read_values(self) -> Dataset:
        """Read the expression data alone."""
        with self.under_its_name([]):
            return read_values(self.data, self.options)

    @contextmanager
    def under_its_name(self, notes: list[Note]) -> Iterator[list[Note]]:
        """Yield a list for the notes on this cohort, which then join ``notes``. They and any error get its name."""
        own = list[Note]()
        try:
            yield own
        except EmtscopeError as error:
            raise (type(error)(f"{self.name}: {error}") if self.name else error) from None
        notes += [note.about(self.name) if self.name else note for note in own]


class Cohorts(tuple[CohortSource, ...]):
    """Named cohorts in order, from ``read_cohorts``. Their data are read when they are analysed."""

    def __repr__(self) -> str:
        return f"<Cohorts: {listing(source.name for source in self)}>"


SeveralCohorts: TypeAlias = "Cohorts | Mapping[str, Expression] | Sequence[Expression] | Expression"
SeveralClinical: TypeAlias = "Tables | Mapping[str, Tables] | None"


def as_cohorts(
    data: SeveralCohorts, clinical: SeveralClinical, options: SampleOptions, *, all_need_clinical: bool = False
) -> Cohorts:
    """Give each cohort its name, its clinical tables, and those ``options`` that it does not set itself.

    The conditions (``where``) of both apply.

    Tables in a dict go to the cohorts of those names, and a list that has None or several tables for some cohort goes
    in order. Otherwise a single cohort takes all tables, and a single table goes to every cohort if they
    ``all_need_clinical`` data. Any others are shared out by their identifiers; only then are the values read at once.
    """
    sources = [replace(one, options=_merged(one.options, options)) for one in _named(data)]
    if not sources:
        raise InputError("Give at least one cohort.")
    tables: list[Any] = [] if clinical is None else list(clinical) if isinstance(clinical, list | tuple) else [clinical]
    if not tables:
        return Cohorts(sources)
    if isinstance(data, Cohorts):
        raise InputError(f"These cohorts bring their own clinical tables. Leave out {option('clinical')}.")
    if isinstance(clinical, Mapping):
        by_name = {str(name): own for name, own in clinical.items()}
        if not set(by_name) <= set(names := [source.name for source in sources]):
            raise InputError(f"{option('clinical')} names {listing(by_name)}, but the cohorts are {listing(names)}.")
        shares = list(map(by_name.get, names))
    elif len(tables) == len(sources) and any(own is None or isinstance(own, list | tuple) for own in tables):
        shares = tables
    elif len(sources) == 1 or (all_need_clinical and len(tables) == 1):
        shares = [tables] * len(sources)
    else:
        read = [source.read_values() for source in sources]
        sources = [replace(source, data=values) for source, values in zip(sources, read, strict=True)]
        shares = [share or None for share in _share_out(read, tables, options)]
    return Cohorts(replace(source, clinical=share) for source, share in zip(sources, shares, strict=True))


def cohort_names(paths: Sequence[Path]) -> list[str]:
    """Name cohorts after their files, or after their folders where the files' names repeat."""
    names = [_ENDINGS.sub("", path.name) or path.resolve().name for path in paths]
    folders = [path.resolve().parent.name for path in paths]
    return make_unique(folders if len(set(folders)) == len(paths) > len(set(names)) else names)


def _merged(own: SampleOutcomeOptions, common: SampleOptions) -> SampleOutcomeOptions:
    where = dict.fromkeys([*own.get("where", ()), *common.get("where", ())])
    return cast("SampleOutcomeOptions", {**common, **own, "where": list(where)})


def _named(data: Any) -> Sequence[CohortSource]:
    if isinstance(data, Cohorts):
        return data
    if isinstance(data, Mapping):
        return [CohortSource(str(name), one) for name, one in data.items()]
    listed = data if isinstance(data, list | tuple) else [data]
    paths = [Path(one if isinstance(one, str | Path) else f"cohort {n}") for n, one in enumerate(listed, 1)]
    return list(map(CohortSource, cohort_names(paths), listed))


def _share_out(
    cohorts: Sequence[Dataset], given: Sequence[Table], options: SampleOptions
) -> list[dict[str, pd.DataFrame]]:
    """Give each cohort the tables that describe its samples.

    With a table for each cohort they pair up in order, if they can: cohorts may number their samples alike.
    """
    tables = [
        named_tables(one if isinstance(one, str | Path) else {f"table {n}": one}) for n, one in enumerate(given, 1)
    ]
    patient = options.get("patient") or next(iter(options.get("pseudobulk", ())), None)

    def refusal(cohort: Dataset, chosen: Mapping[str, pd.DataFrame]) -> InputError | None:
        try:
            join_tables(cohort.samples, chosen, id=options.get("id"), patient=patient)
        except InputError as error:
            return error
        return None

    if len(tables) == len(cohorts) and not any(map(refusal, cohorts, tables)):
        return tables
    shares: list[dict[str, pd.DataFrame]] = [{} for _ in cohorts]
    for table in tables:
        refusals = [refusal(cohort, share | table) for cohort, share in zip(cohorts, shares, strict=True)]
        if None not in refusals and refusals[0] is not None:
            raise refusals[0]
        takers = [cohort.samples.index for cohort, refused in zip(cohorts, refusals, strict=True) if not refused]
        if len(twice := (names := takers[0].append(takers[1:]))[names.duplicated()]):
            raise InputError(
                f"{next(iter(table))} fits several cohorts that name samples alike ({listing(twice, 3)}), so its rows "
                f"could mean either. Give one {option('clinical')} for each cohort, in order; the same table if the "
                "samples are the same."
            )
        for share, refused in zip(shares, refusals, strict=True):
            share |= {} if refused else table
    return shares
