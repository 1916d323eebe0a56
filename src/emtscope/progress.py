"""Lets long steps tell whoever is watching how far they are, without printing anything themselves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float, float | None], None]
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


def advance(task: str, done: float, total: float | None) -> None:
    """Report that ``done`` of ``total`` parts of a task are finished."""
    if (watcher := _watcher.get()) is not None:
        watcher(task, done, total)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Pass reports to ``watcher`` for a while."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)
