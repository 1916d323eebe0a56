"""The base of every public result, which presents itself as the command does."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import pandas as pd

from emtscope.cohort.model import Dataset
from emtscope.core.errors import InputError
from emtscope.core.notes import Note, cautions, warn_of
from emtscope.core.origin import Origin, current_origin
from emtscope.core.wording import listing
from emtscope.report.folder import write_folder
from emtscope.report.inputs import InputSummary, with_inputs
from emtscope.report.parts import Finding, Report
from emtscope.report.scored_copy import SCORED_COPY, write_scored_copy
from emtscope.tables.table import make_unique, unnumbered

if TYPE_CHECKING:
    from anndata import AnnData


@dataclass(frozen=True, kw_only=True)
class Result:
    """What every analysis returns, beside its own attributes.

    Attributes
    ----------
    notes
        All that is worth knowing about the input and the analysis. Each ``Note`` is a sentence with a ``code`` and a
        ``level``, and those at the level ``"caution"`` were also raised as an ``EmtscopeWarning``.
    """

    notes: tuple[Note, ...] = ()
    inputs: tuple[InputSummary, ...] = ()
    origin: Origin = field(default_factory=lambda: current_origin() or Origin())
    command: ClassVar[str]
    title: ClassVar[str]
    _presenter: ClassVar[str]

    def __init_subclass__(cls, *, command: str = "", title: str = "", presenter: str = "") -> None:
        """Declare the command that gives this result, its report's title, and the function that makes its ``Report``.

        That function is named as ``package.module:function``, and imported on first use, since it imports the result.
        """
        cls.command, cls.title, cls._presenter = command, title, presenter
        # A dataclass would otherwise print every table.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __post_init__(self) -> None:
        of_inputs = (note for summary in self.inputs for note in summary.notes)
        object.__setattr__(self, "notes", tuple(dict.fromkeys([*of_inputs, *self.notes])))

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "report"}

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with the tables {listing(self.tables)}; see summary() and write(folder)>"

    def _repr_html_(self) -> str:
        from emtscope.report.templates import render

        return render("notebook.html.jinja", title=self.title, report=self.whole_report, cautions=cautions(self.notes))

    @cached_property
    def report(self) -> Report:
        """The result's own findings, tables, figures and methods, which a study joins to those of others."""
        return pkgutil.resolve_name(self._presenter)(self)

    @property
    def tables(self) -> Mapping[str, pd.DataFrame]:
        """The tables that ``write`` saves, by the name of their file without ``.tsv``."""
        return self.whole_report.tables

    def summary(self) -> str:
        """Give what was analysed, the answers, the cautions and the further findings, as text."""
        report = self.whole_report
        lines = [
            report.data,
            *(f"{answer.question} {answer.headline}" for answer in report.answers),
            *(f"Caution: {note}" for note in cautions(self.notes)),
            *(f"- {f'{finding.question} {finding.headline}'.strip()}" for finding in report.further_findings),
        ]
        return "\n".join(filter(None, lines))

    def write(self, folder: str | Path, *, report: bool = True) -> Path:
        """Write what the command writes: the tables, ``run.json``, and unless ``report`` is false the figures and page.

        Files that emtscope did not write are never replaced. Returns the folder.
        """
        folder = Path(folder)
        kept = write_folder(folder, self.command, self.title, self.whole_report, self.notes, self.origin, page=report)
        warn_of(kept, stacklevel=1)
        return folder

    @property
    def whole_report(self) -> Report:
        """The report, with what was read."""
        return with_inputs(self.report, self.inputs)


@dataclass(frozen=True, kw_only=True)
class SampleResult(Result):
    """A result with a row for each sample or cell, in ``by_sample``."""

    copied: Path | Dataset | None = None
    """What ``write`` also saves as an ``.h5ad`` file, with those columns."""

    @property
    def whole_report(self) -> Report:
        """The report, with what was read and any copy of the data."""
        report = super().whole_report
        if (copied := self.copied) is None:
            return report

        def save(folder: Path) -> None:
            if report.save is not None:
                report.save(folder)
            write_scored_copy(copied, self.add_to, folder / SCORED_COPY)

        told = Finding(f"{SCORED_COPY} holds the data with these scores in obs, under names that start with emt_.")
        return replace(report, findings=[*report.findings, told], save=save)

    @property
    def by_sample(self) -> pd.DataFrame:
        """The columns that ``add_to`` writes, indexed by sample."""
        return self.table  # type: ignore[attr-defined]

    def add_to(self, adata: "AnnData", *, prefix: str = "emt_") -> None:
        """Put each column that has values into ``adata.obs``, under ``prefix``. Rows are matched by name."""
        table, names = self.by_sample.replace({"": None}).dropna(axis=1, how="all"), adata.obs_names
        if not table.index.equals(names) and (unique := make_unique(list(table.index))) != make_unique(list(names)):
            repeated = _repeated(table.index).union(names[names.duplicated()].intersection(table.index))
            if len(unclear := repeated.intersection(names)):
                raise InputError(
                    f"Several rows have the name {listing(unclear, 3)}, so they cannot be matched. Call "
                    "adata.obs_names_make_unique() before scoring."
                )
            table = table.set_axis(unique)
            if not table.index.isin(names).any():
                raise InputError(f"The result is of {listing(table.index, 3)}, but obs has {listing(names, 3)}.")
            table = table.reindex(names)
        for name, column in table.items():
            # Text with gaps cannot be saved in an .h5ad, but categories can.
            values = column if column.dtype.kind in "biuf" else column.map(str, na_action="ignore").astype("category")
            adata.obs[f"{prefix}{name}"] = values.array if values.dtype == "category" else values.to_numpy()


def _repeated(names: pd.Index) -> pd.Index:
    """Give the names that stood more than once, also where the repeats have since got endings such as '#2'."""
    bare = names.astype(str).map(unnumbered)
    return bare[bare.duplicated()].intersection(names)
