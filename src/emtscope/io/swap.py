"""Exchange a folder's files for new ones so that, wherever the process is killed, the earlier ones can be put back."""

import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from emtscope.core.errors import OutputError
from emtscope.core.spelling import either
from emtscope.core.wording import listing

EARLIER = "emtscope-earlier-results"
"""Holds the leaving files during an exchange. It is not hidden, since after a kill it has their only copies."""
_ARRIVING = ".arriving.json"


@contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Keep other runs from changing the folder, and first undo an exchange that was killed."""
    with _locked(folder):
        _put_back(folder)
        yield


def swap(folder: Path, leaving: Iterable[str], new: Path) -> None:
    """Remove some files of a ``settled`` folder, and move in those of ``new``."""
    earlier, arriving = folder / EARLIER, {file.name: _stamp(file) for file in new.iterdir()}
    (new / _ARRIVING).write_text(json.dumps(arriving), encoding="utf-8")
    try:
        earlier.mkdir()
        for name in leaving:
            (folder / name).replace(earlier / name)
        for name, target in [(_ARRIVING, earlier), *((name, folder) for name in arriving)]:
            (new / name).replace(target / name)
        # This one rename completes the exchange; the earlier files are then deleted with the scratch folder.
        earlier.replace(new / EARLIER)
    except BaseException:
        _put_back(folder)
        raise


def _stamp(file: Path) -> list[int]:
    """Give what a rename keeps and an edit changes."""
    status = file.lstat()
    return [status.st_size, status.st_mtime_ns]


def _put_back(folder: Path) -> None:
    earlier = folder / EARLIER
    if not earlier.is_dir():
        return
    if (journal := earlier / _ARRIVING).exists():
        arrived: dict[str, list[int]] = {}
        with suppress(ValueError):
            arrived = json.loads(journal.read_bytes())
        for file in folder.iterdir():
            if file.name in arrived and _stamp(file) == arrived[file.name]:
                file.unlink()
        journal.unlink()
    for file in list(earlier.iterdir()):
        if not os.path.lexists(folder / file.name):
            file.replace(folder / file.name)
    if blocked := sorted(file.name for file in earlier.iterdir()):
        raise OutputError(
            f"{earlier} holds the results from before a run that was killed, and {folder} has other files of the same "
            f"names ({listing(blocked)}). Move that folder away, or choose another{either(' with -o', '')}."
        )
    earlier.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        # Some network file systems have no locks.
        with suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
