"""The command line of this run: as typed, for ``run.json``, and without folders, for the report."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from typer.core import TyperGroup

from emtscope.core.file_names import file_name, numbering_namesakes

# Parameters that take a path are known by what the help calls their value.
PATHS = ("DIR", "EXPR", "FILE", "GENES", "NETWORK", "SETS", "TABLE")
_PATH_LISTS = ("GENES", "SETS")


@dataclass(frozen=True)
class Line:
    """``name`` is the command, such as ``pairs-fit``."""

    name: str
    typed: str
    without_folders: str


current_line: ContextVar[Line] = ContextVar("line")


class Recording(TyperGroup):
    """The root of the commands, which sees the whole line before it is parsed."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Record the line, and number its files' namesakes in the order that they were typed."""
        ctx.with_resource(numbering_namesakes())
        command: Any = self
        depth = 0
        while depth < len(args) and args[depth] in getattr(command, "commands", ()):
            command, depth = command.commands[args[depth]], depth + 1
        short = [*args[:depth], *_without_folders(command.params, args[depth:])]
        current_line.set(Line("-".join(args[:depth]), *(shlex.join(["emtscope", *words]) for words in (args, short))))
        return super().parse_args(ctx, args)


def _without_folders(parameters: Sequence[Any], words: list[str]) -> Iterator[str]:
    options = {name: one for one in parameters for name in one.opts if name.startswith("-") and not one.is_flag}
    rest = iter(words)
    for word in rest:
        if word == "--":
            yield from (word, *map(file_name, rest))
        elif not word.startswith("-"):
            yield file_name(word)
        else:
            name, _, joined = word.partition("=") if word.startswith("--") else (word[:2], "", word[2:])
            yield name
            if name in options:
                yield _shortened(next(rest, "") if word == name else joined, options[name].metavar)


def _shortened(value: str, metavar: str | None) -> str:
    if metavar not in PATHS:
        return value
    listed = metavar in _PATH_LISTS and not os.path.isfile(value)  # noqa: PTH113 (Path raises for an overlong name)
    return ",".join(file_name(part.strip()) for part in (value.split(",") if listed else [value]))
