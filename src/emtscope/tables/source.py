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

from emtscope.core import limits
from emtscope.core.errors import InputError, TruncatedError, WebPageError
from emtscope.core.origin import note_input

_PIECE = 2**24
_WEB_PAGE = rb"(?is)(\xef\xbb\xbf)?\s*(<!--.*?-->\s*)*<(!doctype html|html|head|body|script|table|meta)\b"
_WRONG_KINDS = [
    (rb"version https://git-lfs", "a Git LFS pointer, not the data. Run 'git lfs pull' or download the file itself"),
    (rb"(?s)(\xef\xbb\xbf)?\W*<Header>.*(FileVersion|<Code_Summary>)",
     "a NanoString RCC file, which is not read. Export a table of normalised counts from nSolver"),
    (rb"(\xef\xbb\xbf)?\s*<\?xml", "an XML document. Export the table as TSV or CSV"),
    (rb'\s*(\[\s*)?\{\s*"', "a JSON document. Export the table as TSV or CSV"),
    (rb"%PDF", "a PDF document. Export the table as TSV or CSV"),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", "an image, not a table"),
    (rb"PK\x03\x04", "a zip archive. Unpack it and give the file inside"),
    (rb"(?s).{257}ustar", "a tar archive. Unpack it and give the files inside"),
    (rb"BZh\d|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!", "compressed by a method other than gzip. Unpack it first"),
    (rb"\x1f\x8b", "gzipped twice. Unpack it once"),
    (rb"RD[XA]\d\n|X\n\x00\x00|A\r?\n[23]\r?\n\d{6}", "an R data file, where a table is needed. Use write.csv()"),
    (rb"\[C(EL|DF)\]", "an Affymetrix CEL or CDF file, where a table is needed"),
    (rb"IDAT", "an Illumina IDAT scan, which is not read. Export a table of probes and samples from GenomeStudio"),
    (rb"(?s)TYPE\t.*\nFEPARAMS\t", "an Agilent Feature Extraction scan, which is not read. Normalise it with limma"),
    (rb"PAR1\x15|ARROW1|FEA1", "a Parquet or Feather table. Save it as TSV or CSV"),
    (rb"\x93NUMPY|\x80[\x02-\x05]", "a NumPy or pickle file. Save the table as TSV or CSV, or as .h5ad"),
    (rb"MATLAB \d\.\d MAT", "a MATLAB file. Save the table as TSV or CSV"),
    (rb"BAM\x01|CRAM[\x02-\x04]|@(HD|SQ)\t|@.*\r?\n[ACGTN]{20,}\r?\n\+",
     "a file of sequencing reads. Count them by gene first, with a program such as salmon or STAR"),
    (rb"##fileformat=VCF", "a VCF file of variants. Convert it to a MAF, and give that as the mutations"),
    (rb"MuData ", "a MuData (.h5mu) file. Save its RNA part as .h5ad: mdata['rna'].write('rna.h5ad')"),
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
def open_bytes(path: Path, *, glance: bool = False) -> Iterator[BinaryIO]:
    """Open a file, through gzip if it is gzipped. Failures while it is read become messages too.

    It is recorded as an input, unless this is only a ``glance`` to see what it is.
    """
    if not glance:
        note_input(path)
    try:
        with path.open("rb") as file:
            yield cast("BinaryIO", gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise TruncatedError(f"{path} is a truncated or damaged gzip archive. Download or copy it again.") from error
    except MemoryError:
        raise out_of_memory(path) from None
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist. Check the path.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error


def out_of_memory(path: Path) -> InputError:
    """Describe a file that is within the limits, but not within the memory that this run may use."""
    return InputError(f"{path} does not fit in the memory that this run may use. Allow it more, or split the file.")


def read_head(path: Path) -> bytes:
    """Give enough of a file's start, decompressed, to recognise it; nothing of a pipe, which can be read only once."""
    if path.exists() and not path.is_file():
        return b""
    with open_bytes(path, glance=True) as stream:
        return stream.read(8192).removeprefix(b"\xef\xbb\xbf")


def read_bytes(path: Path) -> bytes:
    """Read a whole file, decompressed, within the size limits."""
    with open_bytes(path) as stream:
        size = path.stat().st_size
        limits.check_size(str(path), size, limits.FILE_BYTES, "bytes")
        content, packed = BytesIO(), getattr(stream, "fileobj", stream)
        while piece := stream.read(_PIECE):
            content.write(piece)
            # By the part read so far, so that an archive of padding is refused before it fills the memory.
            if content.tell() > (most := limits.most_unpacked(packed.tell() if packed.seekable() else size)):
                raise InputError(
                    f"{path} unpacks to over {most:,} bytes, past the limit for a file of its size. If it really is "
                    f"a table, unpack it first, and split it if it is over {limits.FILE_BYTES:,} bytes."
                )
    return content.getvalue()


def decode(name: str, raw: bytes) -> Text:
    """Turn a file's bytes into text, or say what else they are."""
    if re.match(_WEB_PAGE, raw[:2048]):
        raise WebPageError(
            f"{name} is an HTML page, not data; a download probably returned a login or error page. Download the file "
            "again."
        )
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
        raise TruncatedError(f"{name} is empty. Export or download it again.")
    return Text(name, raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in raw else raw)


def read_text(path: Path) -> Text:
    """Read a text file, gzipped or not."""
    return decode(str(path), read_bytes(path))
