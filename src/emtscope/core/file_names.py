"""What results call a file. Reports get mailed, so the name says nothing of the folders that the file lies in."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

_namesakes: ContextVar[dict[str, dict[Path, int]]] = ContextVar("namesakes")


def file_name(path: str | Path) -> str:
    """Give the name for notes, findings and ``Facts.source``. An error that ends the run may give the whole path."""
    name = Path(path).name or str(path)
    numbers = _namesakes.get({}).setdefault(name, {})
    number = numbers.setdefault(Path(path).absolute(), len(numbers) + 1)
    return name if number == 1 else f"{name} ({number})"


@contextmanager
def numbering_namesakes(*, afresh: bool = False) -> Iterator[None]:
    """Call a second file of some name 'name (2)' for a while; ``afresh`` forgets the files named so far."""
    token = _namesakes.set({} if afresh else _namesakes.get({}))
    try:
        yield
    finally:
        _namesakes.reset(token)
