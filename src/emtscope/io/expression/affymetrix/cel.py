"""Affymetrix CEL files: text (version 3), binary (version 4) and Calvin."""

import io
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emtscope.core.errors import InputError
from emtscope.tables.source import read_bytes

SIGN = re.compile(rb"\[CEL\]|\x40\x00\x00\x00\x04\x00\x00\x00|\x3b\x01\x00\x00")
_CHIP = re.compile(r"([\w.-]+)\.1sq")


@dataclass(frozen=True)
class Scan:
    """One array: the chip's name, where the file gives it, and the mean intensity of each cell by y, then x."""

    chip: str
    intensity: np.ndarray


def read_cel(path: Path) -> Scan:
    """Read a CEL file of any of the three formats."""
    raw = read_bytes(path)
    try:
        scan = _text(raw) if raw.startswith(b"[CEL]") else _version_4(raw) if raw[:1] == b"\x40" else _calvin(raw)
    except (ValueError, LookupError, OverflowError, struct.error) as error:
        raise InputError(f"{path} is a truncated or damaged CEL file. Download or copy it again.") from error
    if not scan.intensity.size or not (np.isfinite(scan.intensity).all() and scan.intensity.min() >= 0):
        raise InputError(f"{path} is a damaged CEL file: it has no intensities, or impossible ones.")
    return scan


def _chip(header: str) -> str:
    return found[1] if (found := _CHIP.search(header)) else ""


def _text(raw: bytes) -> Scan:
    header, _, rest = raw.partition(b"[INTENSITY]")
    sizes = dict(re.findall(rb"(?m)^(Rows|Cols)=(\d+)", header))
    rows, columns = int(sizes[b"Rows"]), int(sizes[b"Cols"])
    body = rest[rest.index(b"\n", rest.index(b"CellHeader")) :].partition(b"[")[0]
    if not rows * columns or body.strip().count(b"\n") + 1 != rows * columns:
        raise ValueError("cells are missing")
    x, y, mean, *_ = np.loadtxt(io.BytesIO(body), ndmin=2, unpack=True)
    intensity = np.full((rows, columns), np.nan)
    intensity[y.astype(int), x.astype(int)] = mean
    return Scan(_chip(header.decode("latin-1")), intensity)


def _version_4(raw: bytes) -> Scan:
    rows, columns, cells = struct.unpack_from("<3I", raw, 8)
    at, texts = 20, []
    for _ in ("header", "algorithm", "parameters"):
        (length,) = struct.unpack_from("<I", raw, at)
        texts.append(raw[at + 4 : at + 4 + length].decode("latin-1"))
        at += 4 + length
    # Programs disagree on which of the two sizes comes first; the header names them.
    sizes = {key: int(size) for key, size in re.findall(r"(?m)^(Rows|Cols)=(\d+)", texts[0])}
    # Four counts follow, then each cell's mean, deviation and pixels.
    means = np.frombuffer(raw, [("mean", "<f4"), ("sd", "<f4"), ("pixels", "<i2")], cells, at + 16)["mean"]
    return Scan(_chip(texts[0]), means.reshape(sizes.get("Rows", rows), sizes.get("Cols", columns)))


class _Calvin:
    """A place in a Calvin file, whose numbers are big-endian and whose strings start with their length."""

    def __init__(self, raw: bytes, at: int) -> None:
        self.raw, self.at = raw, at

    def number(self) -> int:
        self.at += 4
        return struct.unpack_from(">I", self.raw, self.at - 4)[0]

    def string(self, width: int = 1) -> bytes:
        length = self.number() * width
        self.at += length
        return self.raw[self.at - length : self.at]

    def wide_string(self) -> str:
        return self.string(2).decode("utf-16-be")

    def parameters(self) -> dict[str, bytes]:
        found = [(self.wide_string(), self.string(), self.wide_string()) for _ in range(self.number())]
        return {name: content for name, content, _ in found}


def _calvin(raw: bytes) -> Scan:
    place = _Calvin(raw, 6)
    first_group = place.number()
    for width in (1, 1, 2, 2):  # Kind of data, identifier, date, locale.
        place.string(width)
    header = place.parameters()
    rows, columns = (int.from_bytes(header[f"affymetrix-cel-{axis}"][:4]) for axis in ("rows", "cols"))
    chip = header.get("affymetrix-array-type", b"").decode("utf-16-be").strip("\x00")
    # A group starts with where the next group and its own first data set lie; intensities are that set.
    place = _Calvin(raw, _Calvin(raw, first_group + 4).number())
    values_at, _ = place.number(), place.number()
    if place.wide_string() != "Intensity":
        raise ValueError("no intensities")
    return Scan(chip, np.frombuffer(raw, ">f4", rows * columns, values_at).reshape(rows, columns))
