"""Saved models: JSON that names its kind and its format version, and is checked against a dataclass when opened."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from emtscope._version import __version__
from emtscope.core.errors import InputError
from emtscope.tables.source import read_bytes

_Content = TypeVar("_Content")


def write_saved(path: Path, kind: str, version: int, content: object) -> None:
    """Write a dataclass of plain values; NaN becomes null."""
    fields = {"format": f"emtscope {kind}", "format_version": version, "written_by": __version__}
    encoded = msgspec.json.encode(fields | msgspec.to_builtins(content))
    path.write_bytes(msgspec.json.format(encoded, indent=1) + b"\n")


def read_saved(path: Path, kind: str, schemas: Mapping[int, type[_Content]]) -> _Content:
    """Open a file of this kind by the schema of its format version."""
    raw = read_bytes(path)
    try:
        fields = json.loads(raw)
    except (ValueError, RecursionError):
        fields = None
    found = fields.get("format") if isinstance(fields, dict) else None
    if found != f"emtscope {kind}":
        other = f", but an {found}" if str(found).startswith("emtscope ") else ", or it is damaged"
        raise InputError(f"{path} is not an emtscope {kind}{other}. Give the file as emtscope wrote it.")
    version = fields.get("format_version")
    if not isinstance(version, int) or version not in schemas:
        raise InputError(
            f"{path} has format version {version}, and this emtscope opens up to {max(schemas)}. Upgrade it."
        )
    try:
        return msgspec.convert(fields, schemas[version])
    except msgspec.ValidationError as error:
        raise InputError(f"{path} is damaged: {error}. Give the file as emtscope wrote it.") from None
