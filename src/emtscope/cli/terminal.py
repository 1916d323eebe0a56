"""What the terminal shows. Users' text is printed as plain text."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

import typer

from emtscope.core.progress import watching

WIDEST = 160


def say(words: str, *, error: bool = False) -> None:
    """Print a paragraph."""
    typer.echo("\n".join(lines_of(words, error=error)), err=error)


def lines_of(words: str, *, error: bool = False) -> list[str]:
    """Give the lines that a paragraph is printed as. It is wrapped only for a person's eyes."""
    words = "".join(character if character.isprintable() else " " for character in words)
    if not (sys.stderr if error else sys.stdout).isatty():
        return [words]
    width = min(shutil.get_terminal_size().columns, WIDEST)
    return textwrap.wrap(words, width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False)


@contextmanager
def working(step: str) -> Iterator[None]:
    """Show a bar while a step runs, if a person is watching; a log gets one line for each reason to wait."""
    if not sys.stderr.isatty():
        logged = set()

        def log(task: str, done: float, total: float | None) -> None:
            if task not in logged:
                logged.add(task)
                say(task, error=True)

        with watching(log, only_waits=True):
            yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        shown = bar.add_task(step, total=None)

        def show(task: str, done: float, total: float | None) -> None:
            finished = total is not None and done >= total
            bar.tasks[0].total = None if finished else total
            bar.update(shown, description=step if finished else task, completed=done)

        with watching(show):
            yield
