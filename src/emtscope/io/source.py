"""From a path to bytes to text, naming files that are not what they were taken for."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, cast

from emtscope.errors import InputError
from emtscope.io import limits

_PIECE = 2**24
_WRONG_KINDS = [
    (rb"version https://git-lfs", "a Git LFS pointer, not the data. Run 'git lfs pull' or download the file itself"),
    (rb"(?is)(\xef\xbb\xbf)?\s*(<!--.*?-->\s*)*<(!doctype html|html|head|body|script|table|meta)",
     "an HTML page, not data; a download probably returned a login or error page. Download the file again"),
    (rb"(\xef\xbb\xbf)?\s*<\?xml", "an XML document. Export the table as TSV or CSV"),
    (rb'\s*(\[\s*)?\{\s*"', "a JSON document. Export the table as TSV or CSV"),
    (rb"%PDF", "a PDF document. Export the table as TSV or CSV"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", "an image, not a table"),
    (rb"PK\x03\x04", "a zip archive. Unpack it and give the file inside"),
    (rb"(?s).{257}ustar", "a tar archive. Unpack it and give the files inside"),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!", "compressed by another method than gzip. Unpack it first"),
    (rb"\x1f\x8b", "gzipped twice. Unpack it once"),
    (rb"RD[XA]\d\n|X\n\x00\x00", "an R data file. Save the table from R with write.csv()"),
    (rb"\[C(EL|DF)\]", "an Affymetrix CEL or CDF file, where a table is needed"),
    (rb"\x89HDF", "an HDF5 file, where a text table is needed"),
]  # fmt: skip


@dataclass(frozen=True)
class Text:
    """A file's content as UTF-8 with plain line ends, and the name to use in messages."""

    name: str
    data: bytes
    first_line: int = 1
    """The line of the file at which ``data`` starts."""

    def part(self, start: int, stop: int | None = None) -> "Text":
        """Cut out whole lines by byte offset."""
        return Text(self.name, self.data[start:stop], self.first_line + self.data.count(b"\n", 0, start))

    def lines(self, start: int = 0) -> Iterator[str]:
        """Yield the lines from a byte offset, each with its line end."""
        stream = BytesIO(self.data)
        stream.seek(start)
        return (line.decode(errors="replace") for line in stream)


@contextmanager
def open_bytes(path: Path) -> Iterator[BinaryIO]:
    """Open a file, through gzip if it is gzipped. Failures while it is read become messages too."""
    try:
        with path.open("rb") as file:
            yield cast("BinaryIO", gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is a truncated or damaged gzip archive. Download or copy it again.") from error
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def read_head(path: Path) -> bytes:
    """Give enough of a file's start, decompressed, to recognise it; nothing of a pipe, which can be read only once."""
    if path.exists() and not path.is_file():
        return b""
    with open_bytes(path) as stream:
        return stream.read(8192).removeprefix(b"\xef\xbb\xbf")


def read_bytes(path: Path) -> bytes:
    """Read a whole file, decompressed, within the size limits."""
    with open_bytes(path) as stream:
        size = path.stat().st_size
        limits.check_size(str(path), size, limits.FILE_BYTES, "bytes")
        most = limits.most_unpacked(size)
        content = BytesIO()
        while piece := stream.read(_PIECE):
            content.write(piece)
            if content.tell() > most:
                raise InputError(
                    f"{path} unpacks to over {most:,} bytes, past the limit for a file of its size. If it really is "
                    f"a table, unpack it first, and split it if it is over {limits.FILE_BYTES:,} bytes."
                )
    return content.getvalue()


def decode(name: str, raw: bytes) -> Text:
    """Turn a file's bytes into text, or say what else they are."""
    for pattern, kind in _WRONG_KINDS:
        if re.match(pattern, raw[:2048]):
            raise InputError(f"{name} is {kind}.")
    if not raw.isascii():
        from ftfy import guess_bytes

        try:
            raw = guess_bytes(raw)[0].removeprefix("\ufeff").encode(errors="replace")
        except UnicodeDecodeError:
            raise InputError(f"{name} is truncated or damaged UTF-16 text. Save it again, as UTF-8.") from None
    if len(re.findall(rb"[\x00-\x08\x0e-\x1a]", raw[:2048])) > len(raw[:2048]) / 25:
        raise InputError(f"{name} is not text in a known encoding. Save the table as TSV or CSV in UTF-8.")
    if not raw or raw.isspace():
        raise InputError(f"{name} is empty. Export or download it again.")
    return Text(name, raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw)


def read_text(path: Path) -> Text:
    """Read a text file, gzipped or not."""
    return decode(str(path), read_bytes(path))
