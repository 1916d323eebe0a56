"""Lets long steps tell whoever is watching how far they are, without printing anything themselves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

Watcher = Callable[[str, float, float | None], None]
_watcher: ContextVar[tuple[Watcher, bool] | None] = ContextVar("watcher", default=None)


def advance(task: str, done: float, total: float | None) -> None:
    """Report that ``done`` of ``total`` parts of a task are finished."""
    watcher, only_waits = _watcher.get() or (None, True)
    if watcher is not None and not only_waits:
        watcher(task, done, total)


def waiting(task: str, done: float, total: float | None) -> None:
    """Report likewise on a delay that is not the analysis itself, such as a download, and so deserves a log line."""
    if (watched := _watcher.get()) is not None:
        watched[0](task, done, total)


@contextmanager
def watching(watcher: Watcher, *, only_waits: bool = False) -> Iterator[None]:
    """Pass reports to ``watcher`` for a while."""
    token = _watcher.set((watcher, only_waits))
    try:
        yield
    finally:
        _watcher.reset(token)
