"""HTSeq counts, and other files of one sample without a header: a gene, perhaps its names, and its value."""

import re
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.genes.identifiers import gene_likeness
from emtscope.genes.tables import approved
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.per_sample.one_sample import one_sample
from emtscope.io.expression.table.delimited import described_features
from emtscope.tables.grid import read_grid
from emtscope.tables.layout import find_layout
from emtscope.tables.source import Text

FORMAT = "HTSeq counts"
_ROW = re.compile(rb"([\w.@/-]+)[\t,; ]\d+(\.\d+)?(e[-+]?\d+)? *[\r\n]+", re.IGNORECASE)
# A header whose one sample is named by a number looks like a row.
_COLUMN_NAME = re.compile(rb"(?i)gene|symbol|probe|name|feature|ensembl|entrez|(^|_)id(_|$)")


def is_htseq(head: bytes) -> bool:
    """Recognise a first line that is already a gene and its value."""
    first = _ROW.match(head)
    if first is None or _COLUMN_NAME.search(first[1]):
        return _has_names_between(head) or _lacks_first_value(head)
    # A title such as 'Table 1' looks like a row too, but has no second one below it.
    return first.end() == len(head) or _ROW.match(head + b"\n", first.end()) is not None


def is_sample(path: Path, head: bytes) -> bool:
    """Recognise it in a folder, where one with further columns could as well list genes' chromosomes or lengths."""
    plain = len(re.split(rb"[\t,; ]", head.partition(b"\n")[0].strip())) < 3 or re.search("(?i)htseq|count", path.name)
    return bool(plain) and is_htseq(head) and head.count(b"\n") > 2


def read_htseq(text: Text, _request: Request) -> Matrix:
    """Name the sample after its file. Only HTSeq's closing rows prove that the values are counts."""
    separator, cells = _first_cells(text.data[:4096])
    names = [b"name%d" % i for i in range(len(cells) - 2)]
    headed = Text(text.name, separator.join([b"gene", *names, b"value\n"]) + text.data, first_line=0)
    grid = read_grid(headed, find_layout(headed), lambda position, _: position <= len(names))
    if not grid.names or "gene" not in grid.labels:
        raise InputError(
            f"{text.name} starts like a list of genes and their values, but its later rows have another form."
        )
    features = described_features(grid.labels["gene"], grid.labels.drop(columns="gene"))
    if b"__no_feature" in text.data[-1000:]:
        return one_sample(text, FORMAT, grid.values[0], features, "counts")
    return one_sample(text, "two columns without a header", grid.values[0], features, None)


def _has_names_between(head: bytes) -> bool:
    """Recognise the output of --additional-attr: a gene, words about it, and a count."""
    cells = _first_cells(head)[1]
    numbers = [cell.isdigit() for cell in cells]
    return len(cells) in (3, 4, 5) and numbers[-1] and sum(numbers) == 1 and gene_likeness(cells[:1]) == 1


def _lacks_first_value(head: bytes) -> bool:
    """Recognise a first row whose value is missing or mistyped: it names a gene, as the rows below it do."""
    cells, below = _first_cells(head)[1], _ROW.match(head.partition(b"\n")[2])
    if len(cells) > 2 or below is None or _COLUMN_NAME.search(cells[0].encode()):
        return False
    return cells[0] in approved() or (cells[0].startswith("ENS") and gene_likeness(cells[:1]) == 1)


def _first_cells(head: bytes) -> tuple[bytes, list[str]]:
    line = head.partition(b"\n")[0]
    separator = next((mark for mark in (b"\t", b",", b";") if mark in line), b" ")
    cells = line.strip(separator + b" \r").split(separator)
    return separator, [cell.strip(b' "').decode(errors="replace") for cell in cells]
