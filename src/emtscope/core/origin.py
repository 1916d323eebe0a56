"""Where a result came from: the call or command line that made it, and the files that were read for it."""

import hashlib
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from emtscope.core.file_names import numbering_namesakes


@dataclass
class Origin:
    """One call of a public function, which every result made during that call shares."""

    line: str = ""
    """As it was typed, for ``run.json``."""
    line_without_folders: str = ""
    """For the report, which gets mailed."""
    checksums: dict[Path, str] = field(default_factory=dict)
    """Of the files read; filled when the call ends."""


_running: ContextVar[tuple[Origin, dict[Path, Future[str]], ThreadPoolExecutor] | None] = ContextVar(
    "running", default=None
)


def checksum(path: Path) -> str:
    """Give a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def current_origin() -> Origin | None:
    """Give the call that is under way, if there is one."""
    return running[0] if (running := _running.get()) else None


def note_input(path: Path) -> None:
    """Record that the call under way reads a file. Its checksum is computed beside the work."""
    if running := _running.get():
        _, pending, worker = running
        if path not in pending and path.is_file():
            pending[path] = worker.submit(checksum, path)


@contextmanager
def recording(origin: Origin) -> Iterator[None]:
    """Collect in ``origin`` the files that are read for a while."""
    pending, worker = dict[Path, Future[str]](), ThreadPoolExecutor(1)
    token = _running.set((origin, pending, worker))
    try:
        with numbering_namesakes():
            yield
        origin.checksums = {path: done.result() for path, done in pending.items() if not done.exception()}
    finally:
        _running.reset(token)
        worker.shutdown(wait=False, cancel_futures=True)
