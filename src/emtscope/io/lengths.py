"""Gene lengths from a table, from a GTF file, or from GENCODE's."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.core.choices import Species
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.io.download import fetch
from emtscope.tables.source import open_bytes, read_head, read_text
from emtscope.tables.table import read_annotation

_GENCODE = {
    "human": "https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_human/release_36/gencode.v36.annotation.gtf.gz",
    "mouse": "https://ftp.ebi.ac.uk/pub/databases/gencode/Gencode_mouse/release_M25/gencode.vM25.annotation.gtf.gz",
}
_GTF_SIGN = re.compile(rb'(?m)^(?:[^\t\n]*\t){3}\d+\t\d+\t.*gene_id "')
_EXON = re.compile(rb'([^\t]*)\t[^\t]*\texon\t(\d{1,12})\t(\d{1,12})\t.*?gene_id "([^"]+)"')
_GENE_NAME = re.compile(rb'gene(?:_name)? "([^"]+)"')
_LONGEST_LINE = 2**20


def gencode(species: Species) -> Path:
    """Download GENCODE 36, which the GDC counts by, or M25 for the mouse."""
    url = _GENCODE[species]
    return fetch(url, url.rpartition("/")[2], read_gtf, by_hand=f"give it with {option('gene_lengths')}")


def read_lengths(path: Path) -> pd.DataFrame:
    """Give a table of identifier columns and a column of lengths."""
    return read_gtf(path) if _GTF_SIGN.search(read_head(path)) else read_annotation(read_text(path))


def read_gtf(path: Path) -> pd.DataFrame:
    """Give each gene's ``gene_id``, ``gene_name`` and ``length``: the bases that any of its exons covers."""
    exons: dict[tuple[bytes, bytes], list[tuple[int, int]]] = defaultdict(list)
    names: dict[bytes, bytes] = {}
    most, read = limits.most_unpacked(path.stat().st_size), 0
    with open_bytes(path) as stream:
        while line := stream.readline(_LONGEST_LINE):
            if (read := read + len(line)) > most:
                limits.check_size(str(path), read, most, "bytes or more when unpacked")
            if b"\texon\t" in line and (exon := _EXON.match(line)):
                exons[exon[4], exon[1]].append((int(exon[2]) - 1, int(exon[3])))
                if exon[4] not in names:
                    names[exon[4]] = name[1] if (name := _GENE_NAME.search(line)) else b""
    if not exons:
        raise InputError(f"{path} is not a GTF file with exons. Give one, or a table of 'gene' and 'length'.")
    # A gene that is listed on several sequences counts on its first.
    lengths: dict[bytes, int] = {}
    for (gene, _), spans in exons.items():
        lengths.setdefault(gene, _covered(spans))
    rows = [(gene.decode(errors="replace"), names[gene].decode(errors="replace"), n) for gene, n in lengths.items()]
    return pd.DataFrame(
        [row for row in rows if not row[0].endswith("_PAR_Y")], columns=["gene_id", "gene_name", "length"]
    )


def _covered(spans: list[tuple[int, int]]) -> int:
    start, end = np.array(sorted(spans)).T
    reach = np.maximum.accumulate(end)
    return int(np.maximum(reach - np.maximum(start, np.append(0, reach[:-1])), 0).sum())
