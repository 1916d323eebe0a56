"""A sheet is parsed into a full rectangle, which one stray cell in a far corner makes huge. Close such gaps first."""

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise, product
from string import ascii_uppercase

from emtscope.core import limits

_SMALL_RECTANGLE = 5_000_000
_EMPTIEST = 10
"""How many times its number of cells a large rectangle may be."""
_WIDEST_GAP = 20
_PLACE = re.compile(rb' r="([A-Z]{0,3})(\d{1,9})"')
_ADDRESSES = re.compile(rb' r(?:ef)?="[A-Z\d:]{1,25}"')


def without_gaps(name: str, raw: bytes) -> bytes:
    """Check an .xlsx against the limits, and shorten long runs of empty rows and columns in a nearly empty sheet."""
    with zipfile.ZipFile(io.BytesIO(raw)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_size(name, unpacked, limits.most_unpacked(len(raw)), "bytes when unpacked")
        sheets = (member for member in archive.namelist() if re.fullmatch(r"xl/worksheets/.*\.xml", member))
        closed = {member: _closed(xml) for member in sheets if _nearly_empty(name, xml := archive.read(member))}
        if not closed:
            return raw
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as copy:
            for member in dict.fromkeys(archive.namelist()):
                copy.writestr(member, closed.get(member) or archive.read(member))
    return saved.getvalue()


def _nearly_empty(name: str, xml: bytes) -> bool:
    last = _PLACE.match(xml, max(0, xml.rfind(b' r="')))
    rows, far = int(last[2] if last else 0), _number(max(re.findall(rb' r="([A-Z]{3})\d', xml), default=b""))
    limits.check_size(name, rows * (far or 26), limits.SHEET_CELLS, "cells in a sheet")
    most = max(_SMALL_RECTANGLE, _EMPTIEST * xml.count(b' r="'))
    if rows * (far or _number(b"ZZ")) <= most:
        return False
    return rows * max(map(_number, set(re.findall(rb' r="([A-Z]{1,3})\d', xml))), default=0) > most


def _closed(xml: bytes) -> bytes:
    places = _PLACE.findall(xml)
    column = _renumbering(_number(letters) for letters, _ in places)
    row = _renumbering(int(digits) for _, digits in places)
    names = [""] + ["".join(letters) for n in (1, 2, 3) for letters in product(ascii_uppercase, repeat=n)]

    def move(address: re.Match[bytes]) -> bytes:
        return f"{names[column(_number(address[1]))]}{row(int(address[2]))}".encode()

    return _ADDRESSES.sub(lambda found: re.sub(rb"([A-Z]{0,3})(\d+)", move, found[0]), xml)


def _renumbering(used: Iterable[int]) -> Callable[[int], int]:
    old = sorted({0, *used})
    new = list(accumulate((min(b - a, _WIDEST_GAP) for a, b in pairwise(old)), initial=0))
    return lambda number: new[bisect_right(old, number) - 1]


def _number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
