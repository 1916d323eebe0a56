"""What the terminal shows. Users' text is printed as plain text."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager

import typer


def say(words: str, *, bullet: bool = False, error: bool = False) -> None:
    """Print a paragraph, wrapped only for a person's eyes."""
    words = "".join(character if character.isprintable() else " " for character in words)
    words = f"- {words}" if bullet else words
    if (sys.stderr if error else sys.stdout).isatty():
        width = min(shutil.get_terminal_size().columns, 120)
        words = textwrap.fill(
            words, width, subsequent_indent="  " * bullet, break_long_words=False, break_on_hyphens=False
        )
    typer.echo(words, err=error)


@contextmanager
def working(task: str) -> Iterator[None]:
    """Show a moving bar and the time taken while a step runs, if a person is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    with Progress(
        "{task.description}", BarColumn(), TimeElapsedColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        bar.add_task(task, total=None)
        yield
