"""What a score declares about itself, what its functions are given, and what they return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from emtscope.cohort.model import Cohort
from emtscope.core.choices import SampleType
from emtscope.core.citations import Citation
from emtscope.core.wording import number
from emtscope.genes.signatures import Gene
from emtscope.report.parts import Finding, Section
from emtscope.scores.gene_lists import Members


class BulkSamples(NamedTuple):
    """What a score of bulk samples starts from."""

    cohort: Cohort
    """With counts and CPM corrected for gene length."""
    measured: Cohort
    """The same, but a feature without any value names no gene."""
    as_read: Cohort
    baseline: np.ndarray
    """Marks the samples that a relative score is measured against: the tumours, if there are ten."""
    odd: np.ndarray
    """Marks the samples that were blanked, as they are unlike expression."""


@dataclass(frozen=True)
class Scored:
    """One score of every sample or cell."""

    values: np.ndarray
    remarks: np.ndarray
    """For each value, why it is NaN or what to beware of; else an empty string."""
    columns: pd.DataFrame | None = None
    """The further columns that its method declares."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """Whatever else its methods text and findings need to know."""
    unfit_for_tests: str = ""
    """Why a study must not relate it to groups or outcome, although some samples have it."""
    genes: Sequence[Members] = ()
    """What the data have of each gene list; ``score`` fills this in."""


class CellScorer(NamedTuple):
    """A score of single cells in two steps, so that one walk of their matrix serves all scores."""

    of_band: Callable[..., Any]
    """Takes the sparse log2 values of some cells, then the column numbers of each gene list."""
    combine: Callable[..., Scored]
    """Takes the list of what each band gave, then the ``Members`` of each gene list."""


class SharedScorer(NamedTuple):
    """A score whose heavy step is done once for all the scores that name the same ``prepare``."""

    prepare: Callable[..., Any]
    """Takes ``BulkSamples`` or ``Cells``, and the ``Members`` of all their gene lists."""
    finish: Callable[..., Scored]
    """Takes what that gave, then the ``Members`` of each of its own lists. It may raise ``NotComputableError``."""


class Needs(NamedTuple):
    """What a score asks of the input. Without it, the score is withheld before its functions are called."""

    uncentred: bool = True
    """Whether it compares the genes of a sample, which centring each gene makes meaningless."""
    genes: Sequence[str] = ()
    share_of_each_list: float = 0.2


@dataclass(frozen=True, kw_only=True)
class ScoreMethod:
    """An EMT score. Tables, findings, figures, methods and studies know a score by this declaration alone."""

    name: str
    """Of its column."""
    label: str
    direction: Literal[1, -1]
    """1 if it is high in mesenchymal cells, and -1 if in epithelial ones."""
    limits: tuple[float, float] = (-np.inf, np.inf)
    gene_lists: Mapping[str, Sequence[Gene]]
    """By their names in ``coverage.tsv``."""
    needs: Needs = field(default_factory=Needs)
    of_samples: Callable[..., Scored] | None = None
    """Takes ``BulkSamples``, then the ``Members`` of each gene list. It may raise ``NotComputableError``."""
    of_cells: CellScorer | None = None
    shared: SharedScorer | None = None
    """For samples and cells alike, in place of those two."""
    methods_text: Callable[[Scored], Sequence[str]]
    citations: Sequence[Citation] = ()
    relative: bool = False
    """Whether a sample's value depends on the other samples."""
    on_request: bool = False
    """Whether it is one of the scores from gene lists, which come only when they are named."""
    programme: str = ""
    """What is active where it is high, such as partial EMT, if that is not one end of the axis from E to M."""
    of_cancer_cells: bool = False
    """Whether it estimates the cancer cells apart from the stroma, with an uncertainty. Such a score leads."""
    made_for: SampleType | None = None
    """Findings about the other type of sample leave it out, if a score made for that type is available."""
    columns: Sequence[str] = ()
    """Further columns, which follow its own."""
    detail_columns: Sequence[str] = ()
    """Further columns, which follow ``note``."""
    class_borders: Sequence[float] = ()
    """The values that divide its classes, if it gives the column ``call``."""
    findings: Callable[[pd.DataFrame, Scored, str], Sequence[Finding]] | None = None
    """Of the table and what its rows are called, in place of the sentence that gives its range."""
    section: Callable[[pd.DataFrame], Section] | None = None
    """Text and figures of its own for the report."""

    @property
    def high(self) -> str:
        """What a high value means."""
        return self.programme or ("M" if self.direction > 0 else "E")

    @property
    def axis_label(self) -> str:
        """Its label, with the way that it runs."""
        if self.class_borders:
            return "{} ({:g} = E, {:g} = M)".format(self.label, *self.limits[:: self.direction])
        return f"{self.label}, high = {self.high}"

    @property
    def signed_name(self) -> str:
        """Its name beside a hazard ratio, which always points toward mesenchymal."""
        return self.name if self.direction > 0 else f"{self.name}_negated"

    @property
    def signed_label(self) -> str:
        """Its label there."""
        return self.label if self.direction > 0 else f"{self.label} negated"

    @property
    def spoken(self) -> str:
        """Its label within a sentence."""
        return self.label[0].lower() + self.label[1:] if self.of_cancer_cells else self.label

    @property
    def subject(self) -> str:
        """What a question about it asks after."""
        return "the cancer cells" if self.of_cancer_cells else self.spoken

    @property
    def when_high(self) -> str:
        """What a sentence calls a step toward mesenchymal."""
        if self.programme:
            return f"a higher {self.spoken}"
        return f"a more mesenchymal {'state of the cancer cells' if self.of_cancer_cells else self.spoken}"

    @property
    def toward(self) -> str:
        """What follows its hazard ratio in a sentence, as published scores run either way."""
        return " toward mesenchymal" * (not self.programme and not self.of_cancer_cells)

    def toward_mesenchymal(self, table: pd.DataFrame) -> pd.Series:
        """Give its column of a table, signed so that high is mesenchymal, under that name."""
        return (table[self.name] * self.direction).rename(self.signed_name)


def first_remarks(size: int, remarks: Mapping[str, np.ndarray | bool]) -> np.ndarray:
    """Give each of ``size`` rows the first remark that holds for it."""
    chosen = np.full(size, "", dtype=object)
    for remark, rows in reversed(list(remarks.items())):
        chosen[rows] = remark
    return chosen


def spread(values: pd.Series) -> str:
    """Give the range and median, to follow a score's label."""
    if values.count() == 1:
        return f"is {number(values.max())}"
    return f"runs from {number(values.min())} to {number(values.max())} (median {number(values.median())})"
