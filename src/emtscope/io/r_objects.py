"""R's saved objects (``.rds``, ``.RData``) as a plain tree, parsed by ``rdata``.

Its parser is fed from the open file and is given a quick way with vectors of text. It would otherwise hold a large
object three times over, and spend far longer on the cells' names than on their counts.
"""

import bz2
import io
import lzma
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectInfo, RObjectType
from rdata.parser._parser import Parser, parse_r_object_info

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.tables.source import decode, open_bytes, read_head

_START = re.compile(rb"(RDX\d\n)?X\n")
_PIECE = 2**24
_HAS_ATTRIBUTES, _LATIN1 = 1 << 9, CharFlags.LATIN1 << 12
# Types that rdata lacks, and that functions stored in an object may hold.
_PACKAGE, _BASE_NAMESPACE, _UNBOUND = 248, 250, 252


@dataclass(frozen=True)
class RValue:
    """An R object. Whatever is asked of it and is not there is NULL, which is false and empty."""

    node: RObject | None = None

    def __post_init__(self) -> None:
        if self.node is not None and self.node.referenced_object is not None:
            object.__setattr__(self, "node", self.node.referenced_object)

    def __bool__(self) -> bool:
        # An S4 slot stores NULL as a symbol.
        return self.node is not None and self.node.info.type not in (RObjectType.NILVALUE, RObjectType.SYM)

    def __matmul__(self, name: str) -> "RValue":
        """Give a slot or an attribute, as R's ``@`` does."""
        return dict(_pairs(self.node and self.node.attributes)).get(name, RValue())

    def __getitem__(self, name: str) -> "RValue":
        return self.members.get(name, RValue())

    @property
    def members(self) -> "dict[str, RValue]":
        """Of a list, an environment, or Bioconductor's list or data frame; those without names are numbered from 1."""
        if self.node is None:
            return {}
        if inner := (self @ "listData" or self @ ".xData"):
            return inner.members
        kind, value = self.node.info.type, self.node.value
        if kind is RObjectType.ENV:
            return dict(pair for chain in (value.frame, *(value.hash_table.value or ())) for pair in _pairs(chain))
        if kind is not RObjectType.VEC:
            return dict(_pairs(self.node))
        names = (self @ "names").texts or [""] * len(value)
        return {name or str(i): RValue(node) for i, (name, node) in enumerate(zip(names, value, strict=True), 1)}

    @property
    def array(self) -> np.ndarray:
        """A vector or matrix; whole numbers and truth values with gaps become floats with NaN."""
        if self.node is None or not isinstance(values := self.node.value, np.ndarray):
            return np.empty(0)
        values = np.ma.filled(values.astype(float), np.nan) if np.ma.isMaskedArray(values) else values
        return values.reshape((self @ "dim").array.astype(int), order="F") if self @ "dim" else values

    @property
    def texts(self) -> list[str]:
        """A vector as text."""
        return ["NA" if text is None else str(text) for text in self.array.tolist()]

    @property
    def classes(self) -> list[str]:
        """Its class attribute."""
        return (self @ "class").texts

    @property
    def frame(self) -> pd.DataFrame:
        """The plain columns of a data frame, under its row names if it has any; a factor keeps its order of levels."""
        names, columns = self @ "row.names" or self @ "rownames", {}
        for name, column in self.members.items():
            if levels := column @ "levels":
                codes = np.nan_to_num(column.array).astype(int) - 1
                columns[name] = pd.Categorical.from_codes(codes, levels.texts).remove_unused_categories()
            elif "Date" in column.classes:
                columns[name] = pd.to_datetime(column.array, unit="D").strftime("%Y-%m-%d").to_numpy()
            elif column.array.ndim == 1 and len(column.array):
                columns[name] = column.array
        return pd.DataFrame(columns, names.texts if names.array.dtype == object else None)


def _pairs(node: RObject | None) -> Iterator[tuple[str, RValue]]:
    while node is not None and node.info.type is RObjectType.LIST:
        if (symbol := RValue(node.tag).node) is not None:
            yield symbol.value.value.decode(errors="replace"), RValue(node.value[0])
        node = node.value[1]


def read_r_objects(path: Path) -> dict[str, RValue]:
    """Give the objects of a workspace by name, or the one object of an ``.rds`` file under an empty name."""
    with open_bytes(path) as stream:
        head = read_head(path)
        unpack: Any = {b"BZh": bz2.BZ2File, b"\xfd7z": lzma.LZMAFile}.get(head[:3])
        file = io.BufferedReader(unpack(stream) if unpack else stream, 2**20)  # type: ignore[type-var]
        try:
            if not (start := _START.match(file.peek(7))):
                decode(str(path), head)
            assert start is not None
            file.read(start.end())
            with warnings.catch_warnings(action="ignore"):
                whole = RValue(_Parser(path, file).parse_all().object)
            # Only the end of a compressed file shows whether its checksum is right.
            if file.read(1):
                raise EOFError("it goes on past its end")
        except (InputError, MemoryError):
            raise
        # The library has no error of its own for a damaged file.
        except Exception as error:
            raise damaged(path) from error
    return whole.members if start[1] else {"": whole}


def damaged(path: Path) -> InputError:
    """Describe a file that R did not write as it is."""
    return InputError(f"{path} is a truncated or damaged R file. Download it again, or save it again with saveRDS().")


def _vector(kind: RObjectType, values: np.ndarray) -> tuple[RObjectInfo, np.ndarray]:
    return parse_r_object_info(kind.value), values


def _sequence(state: RObject) -> tuple[RObjectInfo, np.ndarray]:
    length, start, step = map(int, state.value)
    return _vector(RObjectType.INT, start + step * np.arange(min(length, limits.ROWS + 1)))


def _numbers_as_text(state: RObject) -> tuple[RObjectInfo, np.ndarray]:
    numbers = RValue(state.value[0]).array.tolist()
    return _vector(RObjectType.STR, np.array([f"{n:.15g}" if n == n else None for n in numbers], dtype=object))


class _Parser(Parser):
    """Reads R's usual binary format."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        compact = {b"compact_intseq": _sequence, b"compact_realseq": _sequence, b"deferred_string": _numbers_as_text}
        super().__init__(altrep_constructor_dict={**DEFAULT_ALTREP_MAP, **compact})
        self._path, self._file, self._unread = path, file, list[int]()
        self._most = self._allowed = max(limits.FREE_EXPANSION_BYTES, limits.EXPANSION * path.stat().st_size)

    def parse_string(self, length: int) -> bytes:
        self._allowed -= length
        if self._allowed < 0:
            raise InputError(
                f"{self._path} is damaged, or unpacks to over {self._most:,} bytes, past the limit for a file of its "
                "size. Save it again with saveRDS(compress = FALSE)."
            )
        if length < 0 or len(content := self._file.read(length)) < length:
            raise EOFError
        return content

    def parse_int(self) -> int:
        return self._unread.pop() if self._unread else int.from_bytes(self.parse_string(4), signed=True)

    def _parse_array_values(self, dtype: Any, length: int) -> np.ndarray:
        if not 0 <= length * np.dtype(dtype).itemsize <= self._allowed:
            self.parse_string(length * np.dtype(dtype).itemsize)
        values = np.empty(length, dtype)
        for start in range(0, length, _PIECE):
            part = values[start : start + _PIECE]
            part[:] = np.frombuffer(self.parse_string(part.nbytes), values.dtype.newbyteorder(">"))
        return values

    def parse_R_object(
        self, reference_list: Any = None, bytecode_rep_list: Any = None, info_int: int | None = None
    ) -> RObject:
        references = [] if reference_list is None else reference_list
        if info_int is not None:
            return super().parse_R_object(references, bytecode_rep_list, info_int)
        flags = self.parse_int()
        if (kind := flags & 0xFF) in (RObjectType.STR.value, RObjectType.RAW.value):
            values = self._texts() if kind == RObjectType.STR.value else self._parse_array(np.uint8)
            attributes = self.parse_R_object(references) if flags & _HAS_ATTRIBUTES else None
            return RObject(parse_r_object_info(flags), values, attributes)
        like = {_PACKAGE: RObjectType.NAMESPACE, _BASE_NAMESPACE: RObjectType.BASEENV, _UNBOUND: RObjectType.MISSINGARG}
        self._unread.append(like[kind].value if kind in like else flags)
        return super().parse_R_object(references, bytecode_rep_list)

    def _texts(self) -> np.ndarray:
        texts, known = list[str | None](), dict[bytes, str]()
        for _ in range(self.parse_int()):
            flags, length = divmod(int.from_bytes(self.parse_string(8)), 2**32)
            if flags & 0xFF != RObjectType.CHAR.value:
                raise EOFError
            if length == 2**32 - 1:
                texts.append(None)
            elif (text := known.get(content := self.parse_string(length))) is not None:
                texts.append(text)
            else:
                texts.append(
                    known.setdefault(content, content.decode("latin1" if flags & _LATIN1 else "utf8", "replace"))
                )
        return np.array(texts, dtype=object)
