"""A list of genes: one on each line, all on one line, a column of a table, or every gene of a GMT file."""

import re
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.genes.identifiers import gene_likeness
from emtscope.io.gmt import read_gmt
from emtscope.tables import excel
from emtscope.tables.cell_text import name_key
from emtscope.tables.source import Text
from emtscope.tables.table import read_table, value

_HEADING = re.compile(r"(hgnc|hugo|gene)?(symbol|name)s?|(gene|candidate|predictor)s?|(gene|probe)?id|rowname|x")
_SEPARATOR = re.compile(r"[\t,;|]")


def read_gene_list(path: Path) -> list[str]:
    """Give the names as written, once each."""
    if ".gmt" in map(str.lower, path.suffixes):
        names = [gene for genes in read_gmt(path).values() for gene in genes]
    else:
        names = excel.read_text_or_sheet(path, _names, lambda text: bool(_names(text)), "the genes")
    if not names:
        raise InputError(
            f"{excel.split_sheet(path)[0]} names no genes. Give one on each line, or a table with a column 'gene'."
        )
    return list(dict.fromkeys(names))


def _names(text: Text) -> list[str]:
    lines = [line.strip("\r\n\t,; ") for line in text.lines() if not line.startswith(("#", "```"))]
    lines = [re.sub(" */ *", "/", line) for line in lines if line]
    if len(lines) == 1:
        cells = re.split(r"[\s,;]+", lines[0])
    elif not any(map(_SEPARATOR.search, lines[len(lines) // 2 :])):
        cells = lines
    else:
        table = read_table(text)
        columns = [[name, *table[name].dropna()] for name in table]
        cells = max(columns, key=lambda column: (_is_list(column), _is_heading(column[0])))
    names = [name for cell in cells if (name := value(cell.strip('"')))]
    headings = [place for place, name in enumerate(names[:10]) if _is_heading(name)]
    return names[headings[0] + 1 :] if headings else names


def _is_heading(name: str) -> bool:
    return _HEADING.fullmatch(name_key(name)) is not None


def _is_list(column: list[str]) -> bool:
    return gene_likeness([name.partition("/")[0].strip() for name in column[1:]]) > 0.6
