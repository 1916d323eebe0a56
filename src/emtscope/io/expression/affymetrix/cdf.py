"""Affymetrix chip definition files, text and binary: which cells are the perfect-match probes of each probe set."""

import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from emtscope.core.errors import InputError
from emtscope.tables.source import read_bytes

SIGN = re.compile(rb"\[CDF\]|\x43\x00\x00\x00[\x01-\x05]\x00\x00\x00")
_PAIRS = {b"AT", b"TA", b"CG", b"GC"}
_NAME_BYTES = 64

_Probes = dict[str, list[tuple[int, int]]]


@dataclass(frozen=True)
class Chip:
    """Probe sets by name; set ``i`` has the probes from ``starts[i]`` to ``starts[i + 1]`` of ``x`` and ``y``."""

    name: str
    """Empty for a binary file, which does not hold it."""
    shape: tuple[int, int]
    probe_sets: list[str]
    starts: np.ndarray
    x: np.ndarray
    y: np.ndarray


def read_cdf(path: Path) -> Chip:
    """Read the definition of an expression array."""
    raw = read_bytes(path)
    if not SIGN.match(raw):
        raise InputError(f"{path} is not an Affymetrix CDF file. Give the chip's text or binary CDF, not an R package.")
    try:
        name, shape, probes = _text(raw) if raw.startswith(b"[CDF]") else _binary(raw)
        names = sorted(name for name, cells in probes.items() if cells)
        x, y = np.array([cell for name in names for cell in probes[name]]).T
        np.ravel_multi_index((y, x), shape)
    except (ValueError, LookupError, TypeError, OverflowError, struct.error) as error:
        raise InputError(f"{path} is a truncated or damaged CDF file, or not one of an expression array.") from error
    return Chip(name, shape, names, np.cumsum([0, *(len(probes[name]) for name in names)]), x, y)


def _text(raw: bytes) -> tuple[str, tuple[int, int], _Probes]:
    def fields(section: bytes) -> dict[bytes, bytes]:
        return dict(re.findall(rb"(?m)^(\w+)=([^\r\n]*)", section))

    header, *blocks = re.split(rb"\[Unit\d+_Block\d+\]", raw)
    chip = fields(header.partition(b"[Chip]")[2].partition(b"[")[0])
    if len(blocks) < int(chip[b"NumberOfUnits"]):
        raise ValueError("units are missing")
    probes: _Probes = {}
    for block in blocks:
        found = fields(block.partition(b"\n[")[0])
        x, y, probe, target = map(found[b"CellHeader"].split(b"\t").index, (b"X", b"Y", b"PBASE", b"TBASE"))
        cells = [found[b"Cell%d" % (i + 1)].split(b"\t") for i in range(int(found[b"NumCells"]))]
        matching = [(int(cell[x]), int(cell[y])) for cell in cells if (cell[probe] + cell[target]).upper() in _PAIRS]
        probes.setdefault(found[b"Name"].decode().strip(), []).extend(matching)
    return chip[b"Name"].decode().strip(), (int(chip[b"Rows"]), int(chip[b"Cols"])), probes


def _binary(raw: bytes) -> tuple[str, tuple[int, int], _Probes]:
    version, columns, rows, units, controls, reference = struct.unpack_from("<IHHIII", raw, 4)
    if version > 3:
        raise ValueError("the later versions are for genotyping arrays")
    # Versions 2 and 3 add fields that expression analysis does not use.
    block_bytes, cell_layout = {1: 82, 2: 86, 3: 88}[version], "<4xHH4x2s" if version == 1 else "<4xHH4x2s4x"
    names_at = 24 + reference
    places = np.frombuffer(raw, "<u4", units, names_at + _NAME_BYTES * units + 4 * controls)
    probes: _Probes = {}
    for unit, place in enumerate(places.tolist()):
        (name,) = struct.unpack_from(f"{_NAME_BYTES}s", raw, names_at + _NAME_BYTES * unit)
        (blocks,), at = struct.unpack_from("<I", raw, place + 7), place + 20
        for _ in range(blocks):
            size = struct.unpack_from("<I", raw, at + 4)[0] * struct.calcsize(cell_layout)
            at += block_bytes + size
            if at > len(raw):
                raise ValueError("cells are missing")
            cells = struct.iter_unpack(cell_layout, raw[at - size : at])
            matching = [(x, y) for x, y, bases in cells if bases.upper() in _PAIRS]
            probes.setdefault(name.partition(b"\x00")[0].decode(), []).extend(matching)
    return "", (rows, columns), probes
