"""Make a command of a declaration of options: call the public function, write its result, and tell the user."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

import emtscope
from emtscope.cli.answers import say_answers
from emtscope.cli.line import current_line
from emtscope.cli.terminal import say, working
from emtscope.core.errors import EmtscopeError
from emtscope.core.lists import split_outside_brackets
from emtscope.core.notes import EmtscopeWarning
from emtscope.core.options import SHARED
from emtscope.core.origin import Origin, recording
from emtscope.core.spelling import flag, on_command_line

if TYPE_CHECKING:
    from emtscope.report.result import Result

Expression = Annotated[
    list[Path],
    typer.Argument(metavar="EXPR", help="Expression data: files, a folder or a GEO accession.", show_default=False),
]
Tables = Annotated[
    list[Path], typer.Argument(metavar="TABLE", help="Tables of patients, joined by identifier.", show_default=False)
]
# Typer turns [] into None, which would make a list that was given as empty mean the default.
_EMPTY_LIST = [","]
_PARSED_AS: dict[str | None, Any] = {"FILE": Path, "COLUMN": str, "TIME": str}
_LISTS = ("LIST", "GENES")


def option(heading: str | None, metavar: str | None, help: str, *flags: str, parse: Any = None) -> Any:
    """Declare an option under a heading of the help. A ``LIST`` is split at commas, and ``parse`` reads each value."""

    def read(given: Any) -> Any:
        if metavar in _LISTS and given:
            given = [item.strip() for entry in given for item in split_outside_brackets(entry) if item.strip()]
            if not given:
                return _EMPTY_LIST
        if parse is None or given is None:
            return given
        try:
            return [parse(item) for item in given] if isinstance(given, list) else parse(given)
        except ValueError as error:
            raise typer.BadParameter(str(error)) from None

    return typer.Option(*flags, help=help, metavar=metavar, rich_help_panel=heading, callback=read)


@dataclass(frozen=True)
class Output:
    """Where a command writes, and whether it writes a report."""

    folder: Path
    report: bool

    def present(self, analyse: Callable[..., "Result"], /, **options: Any) -> None:
        """Call a public function, write its result, and print the answers."""
        say_answers(*self.write(analyse, **options), ending=self.whereabouts)

    def write(self, analyse: Callable[..., "Result"], /, **options: Any) -> tuple["Result", list[str]]:
        """Call a public function and write its result. Gives it, with any warnings about the writing."""
        from emtscope.io.output_folder import restore

        # A killed run may have been replacing files that this one reads.
        restore(self.folder)
        line = current_line.get()
        with working("Analysing"), recording(Origin(line.typed, line.without_folders)):
            result = analyse(**options)
        with working("Writing"), warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always", EmtscopeWarning)
            result.write(self.folder, report=self.report)
        return result, [str(warning.message) for warning in raised]

    @property
    def whereabouts(self) -> str:
        """Where to find the results."""
        return f"Report: {self.folder / 'report.html'}" if self.report else f"Tables: {self.folder}"


def _output(
    out: Annotated[
        Path | None, option("Output", "DIR", "Folder for the results; emtscope-COMMAND by default.", "-o", "--out")
    ] = None,
    no_report: Annotated[bool, option("Output", None, "Write only the tables and run.json.", "--no-report")] = False,
) -> Output:
    return Output(out or Path(f"emtscope-{current_line.get().name}"), not no_report)


def command(
    runs: str | Callable[..., None], *shared: type | str, required: Sequence[str] = ()
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Turn a function that only declares options and help into a command.

    ``runs`` names the public function whose keywords those options are; or it is a function of the ``Output`` and the
    options. ``shared`` adds sets of options, or single shared ones by name. Options that were not given are left out
    of the call, so that they take the function's defaults.
    """
    names = [name for entry in shared for name in ([entry] if isinstance(entry, str) else entry.__annotations__)]

    def decorate(declaration: Callable[..., None]) -> Callable[..., None]:
        def run(out: Path | None, no_report: bool, **options: Any) -> None:
            given: dict[str, Any] = {
                name: [] if value == _EMPTY_LIST else value for name, value in options.items() if value is not None
            }
            try:
                with on_command_line():
                    if isinstance(runs, str):
                        _output(out, no_report).present(getattr(emtscope, runs), **given)
                    else:
                        runs(_output(out, no_report), **given)
            except EmtscopeError as error:
                say(f"Error: {error}", error=True)
                raise typer.Exit(2) from None

        own = inspect.signature(declaration).parameters
        parameters = [
            *own.values(),
            *(_shared(name, name in required) for name in dict.fromkeys(names) if name not in own),
            *inspect.signature(_output).parameters.values(),
        ]
        run.__signature__ = inspect.Signature([p.replace(kind=p.KEYWORD_ONLY) for p in parameters])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run.__name__, run.__doc__, run.runs = declaration.__name__, declaration.__doc__, runs  # type: ignore[attr-defined]
        return run

    return decorate


def _shared(name: str, required: bool) -> inspect.Parameter:
    kind: Any
    kind, (heading, metavar, text) = SHARED[name]
    repeatable = kind in (Sequence[str], Sequence[Path])
    flags = f"{flag(name)}/{flag(name, False)}" if kind == bool | None else flag(name)
    kind = list[get_args(kind)[0]] if repeatable else _PARSED_AS.get(metavar, kind)  # type: ignore[misc]
    text += " Repeatable." * (repeatable and metavar not in _LISTS)
    annotation = Annotated[kind | None, option(heading, metavar, text, flags)]
    default = inspect.Parameter.empty if required else None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
