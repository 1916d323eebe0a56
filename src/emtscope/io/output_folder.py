"""The output folder: a run's files arrive all together or not at all, and never over files that are not its own."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from emtscope.core.errors import OutputError
from emtscope.core.notes import Note, caution
from emtscope.core.origin import checksum
from emtscope.core.spelling import either
from emtscope.core.wording import listing
from emtscope.io.swap import EARLIER, settled, swap

RECORD = "run.json"
_COMMAND = re.compile(r"[\w-]+")
_Entry = dict[str, str]


@contextmanager
def publish(
    folder: Path, command: str, record: Mapping[str, Any], inputs: Sequence[Path], notes: list[Note] | None = None
) -> Iterator[Path]:
    """Yield a scratch folder to write into, then move its files into ``folder`` and describe the run in ``run.json``.

    What an earlier run of the same ``command`` left is removed, so that no stale figure stands beside new tables.
    Another command's file stays, as ``COMMAND.NAME`` if its name is needed; ``notes`` is told so.
    """
    with writing_to(folder), scratch_in(folder) as scratch:
        yield (new := Path(scratch))
        written = {file.name: _entry(command, file) for file in sorted(new.iterdir())}
        with settled(folder):
            ours, read = _earlier_files(folder, written, inputs)
            stale = {name for name, entry in ours.items() if entry["command"] == command and name not in read}
            taken = {*written, RECORD}
            renamed = {name: f"{ours[name]['command']}.{name}" for name in sorted(taken & ours.keys() - stale)}
            _check_free(folder, renamed.values(), ())
            for name, other in renamed.items():
                shutil.copy2(folder / name, new / other)
            kept = {renamed.get(name, name): entry for name, entry in ours.items() if name not in stale}
            content = {"program": "emtscope", **record, "files": kept | written}
            (new / RECORD).write_text(json.dumps(content, indent=2, default=str) + "\n", encoding="utf-8")
            swap(folder, [name for name in sorted(stale | taken) if (folder / name).exists()], new)
    if renamed and notes is not None:
        told = f"Another command's files of the same names were kept, as {listing(renamed.values(), 8)}."
        notes.append(caution("files-renamed", told))


def restore(folder: Path) -> None:
    """Put back the results that a killed run was about to replace, if there are any."""
    with writing_to(folder):
        if (folder / EARLIER).exists():
            with settled(folder):
                pass


def scratch_in(folder: Path) -> tempfile.TemporaryDirectory:
    """Make a hidden folder from which files can move into ``folder`` without being copied."""
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.TemporaryDirectory(prefix=".emtscope-", dir=folder)


def link_files(source: Path, folder: Path) -> None:
    """Put one folder's files into another too; on the same disk that takes neither time nor space."""
    for file in source.iterdir():
        try:
            (folder / file.name).hardlink_to(file)
        except OSError:
            shutil.copy(file, folder)


def check_free(folder: Path, names: Iterable[str], inputs: Sequence[Path]) -> None:
    """Refuse to replace files that are not ours or that the run reads."""
    with settled(folder):
        _earlier_files(folder, names, inputs)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write into a message."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise OutputError(
            f"Cannot write to {folder}: {error.strerror or error}. Earlier results are unchanged; free some space or "
            f"choose another folder{either(' with -o', '')}."
        ) from error


def _entry(command: str, file: Path) -> _Entry:
    return {"command": command, "sha256": checksum(file)}


def _earlier_files(folder: Path, needed: Iterable[str], inputs: Sequence[Path]) -> tuple[dict[str, _Entry], set[str]]:
    """Give our files and those of them that the run reads, having checked that the ``needed`` names can be had."""
    ours = _recorded(folder) if (folder / RECORD).exists() else {}
    read = {name for name in ours if any(path.exists() and path.samefile(folder / name) for path in inputs)}
    _check_free(folder, [*needed, RECORD], ours.keys() - read)
    return ours, read


def _recorded(folder: Path) -> dict[str, _Entry]:
    """Give ``run.json``, if it is ours, and the files that it lists and that are still as they were written."""
    with suppress(ValueError, KeyError, TypeError, AttributeError, IndexError):
        record = json.loads((folder / RECORD).read_bytes())
        commands = [entry["command"] for entry in record["files"].values()]
        if record["program"] == "emtscope" and all(map(_COMMAND.fullmatch, commands)):
            here = {file.name for file in folder.iterdir() if file.is_file() and not file.is_symlink()}
            files = {name: entry for name, entry in record["files"].items() if name in here}
            whole = {name: entry for name, entry in files.items() if checksum(folder / name) == entry["sha256"]}
            # The record describes the run whose files it lists last.
            return whole | {RECORD: _entry(commands[-1], folder / RECORD)}
    return {}


def _check_free(folder: Path, names: Iterable[str], replaceable: Container[str]) -> None:
    if foreign := [name for name in names if os.path.lexists(folder / name) and name not in replaceable]:
        # Without its record, a folder's other files are foreign too.
        foreign.sort(key=lambda name: name != RECORD)
        raise OutputError(
            f"{folder} already holds {listing(foreign)}, which emtscope did not write, or which was edited since or is "
            "an input of this run. Nothing was replaced; move it away or choose another "
            f"folder{either(' with -o', '')}."
        )
