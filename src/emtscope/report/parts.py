"""The parts from which a feature puts its result into words, tables and figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import pandas as pd

from emtscope.core.citations import paragraph

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SIGNIFICANT = 0.05
_MOST_ANSWERS = 5
_MOST_ROWS = 1000
_MOST_COLUMNS = 14


class Finding(NamedTuple):
    """A statement, and the numbers behind it, which only the page shows.

    One that answers a ``question``, in one sentence, can open the report, beside the picture that ``figure`` names.
    """

    headline: str
    detail: str = ""
    question: str = ""
    figure: str = ""


@dataclass(frozen=True)
class Picture:
    """A figure: the name of its files, and a function to draw each of its panels, left to right."""

    name: str
    caption: str
    panels: "Sequence[Callable[[Axes], object]]"
    panel_size: tuple[float, float] = (4.6, 3.0)
    """In inches, without labels."""
    share_y: bool = False
    rows: int = 1


def panel(draw: "Callable[..., Axes]", *args: Any, **kwargs: Any) -> "Callable[[Axes], Axes]":
    """Bind a plot function to its data, leaving the axes for later."""
    bound = partial(draw, *args, **kwargs)
    return lambda ax: bound(ax=ax)


@dataclass(frozen=True)
class Table:
    """A table, of which the page shows the start; ``file`` holds all of it."""

    caption: str
    frame: pd.DataFrame
    file: str

    @property
    def start(self) -> pd.DataFrame:
        """The part that the page shows."""
        return self.frame.iloc[:_MOST_ROWS, :_MOST_COLUMNS]


@dataclass(frozen=True)
class Section:
    """A heading with its text, figures and tables."""

    title: str
    text: Sequence[str] = ()
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()


@dataclass(frozen=True)
class Report:
    """A result as tables, words and figures."""

    tables: Mapping[str, pd.DataFrame]
    """By the name of their file, without ``.tsv``."""
    findings: Sequence[Finding]
    sections: Callable[[], Sequence[Section]]
    """Called only for a page, so that other runs need not import matplotlib."""
    methods: Sequence[str] = ()
    """Sentences; those that cite works are ``Cited``."""
    record: Mapping[str, object] = field(default_factory=dict)
    """Entries for ``run.json``."""
    checks: Mapping[str, str] = field(default_factory=dict)
    """What was concluded about the input."""
    data: str = ""
    """What was analysed, in a sentence that stands under the title."""
    save: Callable[[Path], None] | None = None
    """Writes further files, such as a fitted model, into the folder that it is given."""

    @property
    def answers(self) -> list[Finding]:
        """The findings that open the report: the first few that answer a question."""
        return [finding for finding in self.findings if finding.question][:_MOST_ANSWERS]

    @property
    def further_findings(self) -> list[Finding]:
        """The others, which go to the appendix."""
        return [finding for finding in self.findings if finding not in self.answers]

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put reports one after another, with a paragraph of methods each."""
        tables = {name: table for part in parts for name, table in part.tables.items()}
        assert len(tables) == sum(len(part.tables) for part in parts), "two parts name a table alike"
        return cls(
            tables,
            [finding for part in parts for finding in part.findings],
            lambda: [section for part in parts for section in part.sections()],
            [paragraph(*part.methods, "\n") for part in parts if part.methods],
            {name: entry for part in parts for name, entry in part.record.items()},
        )
