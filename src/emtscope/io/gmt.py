"""GMT gene sets: on each line a name, a description and the genes."""

from itertools import islice
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.genes.identifiers import gene_likeness
from emtscope.genes.tables import approved
from emtscope.tables.cell_text import clean, mostly_numeric
from emtscope.tables.layout import is_filler, records
from emtscope.tables.source import Text, read_text
from emtscope.tables.table import make_unique


def is_gmt(text: Text) -> bool:
    """Recognise a first line that names a set, describes it and lists genes, above a line that does the same."""
    rows = [line.strip().split("\t", 50)[2:50] for line in islice(text.lines(), 2)]
    return all(len(genes) > 2 and not mostly_numeric(genes) and gene_likeness(genes) > 0.5 for genes in rows)


def read_gmt(path: Path) -> dict[str, list[str]]:
    """Give each set's genes as written, once each. A second, different set of one name gets '#2'."""
    text = read_text(path)
    separator = next((mark for mark in "\t;," if mark.encode() in text.data), "\t")
    sets: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    described = []
    for cells, line, _ in records(text, separator):
        is_title = not sets and not any(map(clean, cells[1:]))
        if is_filler(cells) or is_title or cells[0].startswith("#"):
            continue
        name, genes = clean(cells[0]), list(dict.fromkeys(filter(None, map(clean, cells[2:]))))
        if not name or not genes:
            raise InputError(
                f"{text.name}, line {line}: a GMT line needs a name, a description and genes, between tabs."
            )
        described.append(clean(cells[1]) if clean(cells[1]) != name else "")
        sets[name, tuple(genes)] = genes
    if not sets:
        raise InputError(
            f"{text.name} holds no gene sets. Each line needs a name, a description and genes, between tabs."
        )
    if 2 * sum(approved().get(word.upper()) == word for word in described) >= len(described):
        raise InputError(
            f"{text.name} has genes ({listing(filter(None, described), 3)}) where a GMT file describes its sets. Give "
            "each set a line: its name, a description or NA, then its genes."
        )
    return dict(zip(make_unique([name for name, _ in sets]), sets.values(), strict=True))
