"""Options that several commands share, in groups that a command takes as one parameter."""

import dataclasses
import inspect
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from emtscope.cli.terminal import say
from emtscope.core.choices import Calibration, Orientation, Repeats, SampleType, Species, StatedScale, StatedUnits
from emtscope.core.errors import EmtscopeError
from emtscope.core.public import named_columns
from emtscope.core.spelling import on_command_line


def option(panel: str | None, metavar: str | None, help: str, *names: str) -> Any:
    """Declare an option, shown in the named panel of the help."""
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel)


def split(lists: list[str] | None) -> list[str]:
    """Read options that are comma-separated, repeated, or both."""
    return [item.strip() for entry in lists or [] for item in entry.split(",") if item.strip()]


_READING, _CLINICAL, _SURVIVAL, _SCORES, _OUTPUT = "Expression data", "Clinical data", "Survival", "Scores", "Output"
_CELLS, _ARRAYS, _WORKERS = "Single cells", "Raw arrays", "Workers"
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Seed of the random numbers.")]
Tables = Annotated[
    list[Path], typer.Argument(metavar="TABLE", help="Tables, joined by identifier.", show_default=False)
]
Sets = Annotated[
    list[str] | None,
    option("Gene sets", "SETS", "GMT files, or hallmark, set-erpr or emt; several with commas.", "--sets"),
]
Time = Annotated[
    str | None, option(_SURVIVAL, "COLUMN", "Follow-up time; of several with commas, the first with a value.")
]
Covariates = Annotated[
    list[str] | None, option(_SURVIVAL, "LIST", "Columns to adjust for; also factor(C), linear(C), log(C).")
]


@dataclass(frozen=True)
class Reading:
    """The expression data, and what to take as known about them."""

    expr: Annotated[
        list[Path], typer.Argument(metavar="EXPR", help="Files, a folder or a GEO accession.", show_default=False)
    ]
    units: Annotated[
        StatedUnits | None, option(_READING, "UNITS", "counts, umi, cpm, tpm, fpkm or array, if not as detected.")
    ] = None
    scale: Annotated[
        StatedScale | None,
        option(_READING, "SCALE", "linear, log2, log10, ln or ct (qPCR cycle thresholds), if not as detected."),
    ] = None
    species: Annotated[
        Species | None,
        option(_READING, "NAME", "human or mouse, if not as detected; of a xenograft, which genes to read."),
    ] = None
    orientation: Annotated[Orientation | None, option(_READING, "SIDE", "genes-in-rows or samples-in-rows.")] = None
    platform: Annotated[
        Path | None, option(_READING, "FILE", "Table of probes or transcripts and their genes, or a GPL accession.")
    ] = None
    gene_lengths: Annotated[
        Path | None, option(_READING, "FILE", "Table, GTF or 'gencode', to use in place of the built-in gene lengths.")
    ] = None
    keep_ids: Annotated[bool, option(_READING, None, "Match gene names as written, resolving none.", "--keep-ids")] = (
        False
    )
    pool: Annotated[
        bool, option(_READING, None, "Analyse samples together although they look like separate batches.", "--pool")
    ] = False
    single_cell: Annotated[
        bool | None, option(_CELLS, None, "Override the detected kind of data.", "--single-cell/--bulk")
    ] = None
    layer: Annotated[str | None, option(_CELLS, "NAME", "What to read of an .h5ad: X, raw or a layer.")] = None
    pseudobulk: Annotated[list[str] | None, option(_CELLS, "LIST", "Sum the cells that agree in these columns.")] = None
    cdf: Annotated[Path | None, option(_ARRAYS, "FILE", "The chip's definition, for RMA of CEL files.")] = None
    quantile: Annotated[
        bool, option(_ARRAYS, None, "Whether RMA normalises quantiles.", "--quantile/--no-quantile")
    ] = True
    clinical: Annotated[list[Path] | None, option(_CLINICAL, "FILE", "Table to join by identifier; repeatable.")] = None


@dataclass(frozen=True)
class Joining:
    """How clinical rows find their samples, and which samples to keep."""

    id: Annotated[str | None, option(_CLINICAL, "COLUMN", "The column of identifiers, if it is not found.", "--id")] = (
        None
    )
    patient: Annotated[str | None, option(_CLINICAL, "COLUMN", "The column that links a patient's samples.")] = None
    where: Annotated[
        list[str] | None, option(_CLINICAL, "'C=V'", "Keep matching samples; also !=, <, > and lists; repeatable.")
    ] = None


@dataclass(frozen=True)
class Scoring:
    """How to score."""

    calibration: Annotated[Calibration, option(_SCORES, None, "How to put mu's genes on its training scale.")] = "rank"
    offset_reference: Annotated[
        Path | None, option(_SCORES, "FILE", "For the offset: a table of 'gene' and 'mean'.")
    ] = None
    sample_type: Annotated[SampleType, option(_SCORES, None, "Chooses the KS list that the report leads with.")] = (
        "tumour"
    )


@dataclass(frozen=True)
class FollowUp:
    """How to read an outcome."""

    start: Annotated[
        str | None, option(_SURVIVAL, "COLUMN", "The date from which --time is counted, if --time holds dates.")
    ] = None
    event_value: Annotated[
        list[str] | None, option(_SURVIVAL, "LIST", "The status values that are events, if ambiguous.")
    ] = None
    time_unit: Annotated[str | None, option(_SURVIVAL, "UNIT", "The unit of --time, if the table does not say.")] = None
    repeats: Annotated[
        Repeats, option(_SURVIVAL, None, "If a patient has several tumours: stop, or keep the first by name.")
    ] = "stop"


@dataclass(frozen=True)
class Workers:
    """Where long work runs. The results are the same wherever that is."""

    threads: Annotated[int | None, option(_WORKERS, "N", "Threads of this machine; all its cores by default.")] = None
    scheduler: Annotated[str | None, option(_WORKERS, "ADDRESS", "A Dask scheduler to run on instead.")] = None


@dataclass(frozen=True)
class Output:
    """Where to write, and what."""

    out: Annotated[
        Path | None, option(_OUTPUT, "DIR", "Folder for the results; emtscope-COMMAND by default.", "-o", "--out")
    ] = None
    no_report: Annotated[bool, option(_OUTPUT, None, "Write only the tables and run.json.", "--no-report")] = False

    def folder(self, command: str) -> Path:
        """Give the folder that a command writes to."""
        return self.out or Path(f"emtscope-{command}")


def _columns_named(parameters: list[inspect.Parameter], given: dict[str, Any]) -> Iterator[str]:
    for parameter in parameters:
        value = given.get(parameter.name) or []
        if any(
            getattr(about, "metavar", "") in ("COLUMN", "LIST", "'C=V'") for about in get_args(parameter.annotation)
        ):
            for entry in [value] if isinstance(value, str) else value:
                yield from (entry, *re.split("[,()]", re.split("[!=<>]", entry)[0]))


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Spread each group of options into its fields for typer, and end a known error with a message and status 2."""
    if hasattr(function, "runs"):
        return function
    parameters = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in parameters.items() if dataclasses.is_dataclass(p.annotation)
    }
    spread = [
        member.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, parameter in parameters.items()
        for member in (inspect.signature(groups[name]).parameters.values() if name in groups else [parameter])
    ]

    @wraps(function)
    def run(**given: Any) -> None:
        token = named_columns.set(frozenset(_columns_named(spread, given)))
        for name, group in groups.items():
            given[name] = group(**{field: given.pop(field) for field in inspect.signature(group).parameters})
        try:
            with on_command_line():
                function(**given)
        except EmtscopeError as error:
            say(f"Error: {error}", error=True)
            raise typer.Exit(2) from None
        finally:
            named_columns.reset(token)

    run.__signature__ = inspect.Signature(spread)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in spread}
    return run
