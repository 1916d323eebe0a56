"""RACIPE's ``.topo`` files: a source, a target and a type on each line."""

import re
from collections.abc import Iterable, Sequence

from emtscope.core.errors import InputError
from emtscope.core.limits import check_size
from emtscope.core.wording import shorten
from emtscope.tables.cell_text import clean, name_key
from emtscope.tables.layout import is_filler
from emtscope.tables.source import Text

MOST_LINKS = 50_000
_TYPES = {
    **dict.fromkeys(("+", "+1", "activation", "activates"), 1),
    **dict.fromkeys(("-", "-1", "inhibition", "inhibits", "repression", "represses"), 2),
    **{str(kind): kind for kind in range(1, 7)},
}
_HEADINGS = ("source", "target", "type")


def read_topo(text: Text) -> list[tuple[str, str, int]]:
    """Give each link's source, target and type."""
    if text.data.startswith(b"Distribution\t"):
        raise InputError(f"{text.name} holds RACIPE's settings. Give the .topo file, and the settings as options.")
    check_size(text.name, text.data.count(b"\n"), 4 * MOST_LINKS, "lines")
    rows = [(number, _cells(line)) for number, line in enumerate(text.lines(), text.first_line)]
    rows = [(number, cells) for number, cells in rows if not is_filler(cells)]
    for at, (_, header) in enumerate(rows):
        if set(_HEADINGS) <= set(map(name_key, header)):
            rows = [(number, _by_heading(header, cells)) for number, cells in rows[at + 1 :]]
            break
    else:
        rows = [(number, list(filter(None, cells))) for number, cells in rows]
        # Above the first link may stand a title or a header; a line with the look of a link is a faulty one.
        genes = {gene for _, cells in rows if len(cells) == 3 and _is_type(cells[2]) for gene in cells[:2]}
        rows = rows[next((at for at, (_, cells) in enumerate(rows) if _like_a_link(cells, genes)), len(rows)) :]
    return links_of(text.name, ((f"line {number}", row) for number, row in rows if not "".join(row).startswith("#")))


def links_of(name: str, rows: Iterable[tuple[str, Sequence[str]]]) -> list[tuple[str, str, int]]:
    """Check rows of source, target and type, each with the place by which a message names it."""
    links: dict[tuple[str, str], int] = {}
    spelling: dict[str, str] = {}
    for place, cells in rows:
        if len(cells) != 3 or not all(cells):
            raise InputError(f"{name}, {place}: '{shorten(' '.join(cells))}' is not a source, a target and a type.")
        source, target, kind = cells
        if (number := _TYPES.get(re.sub(r"\.0+$", "", kind.lower()))) is None:
            raise InputError(
                f"{name}, {place}: the type '{shorten(kind)}' is not 1 (activates), 2 (inhibits), 3 or 4 (slows or "
                "speeds degradation), or 5 or 6 (activates or inhibits by fast signalling)."
            )
        if (source, target) in links:
            raise InputError(f"{name}, {place}: {shorten(source)} already has a link to {shorten(target)}. Keep one.")
        for gene in (source, target):
            if spelling.setdefault(gene.lower(), gene) != gene:
                raise InputError(
                    f"{name}, {place}: '{shorten(gene)}' was spelt '{shorten(spelling[gene.lower()])}' before. Spell a "
                    "gene one way, and give different genes different names."
                )
        links[source, target] = number
    if not links:
        raise InputError(f"{name} has no links. Each line needs a source, a target, and 1 (activates) or 2 (inhibits).")
    check_size(name, len(links), MOST_LINKS, "links")
    return [(*pair, number) for pair, number in links.items()]


def _cells(line: str) -> list[str]:
    """Split at a spreadsheet's separator, which lets names hold spaces, or else at any white space."""
    line = re.sub(r"(?<=\S)\s+#\s.*", "", line)
    separator = next((mark for mark in "\t;,|" if line.strip().count(mark) >= 2), None)
    return [clean(cell).strip('"') for cell in line.split(separator)]


def _by_heading(header: list[str], cells: list[str]) -> list[str]:
    if len(cells) != len(header):
        # Runs of tabs only line the columns up.
        header, cells = list(filter(None, header)), list(filter(None, cells))
    named = dict(zip(map(name_key, header), cells, strict=False))
    return cells if cells[0].startswith("#") else [named.get(name, "") for name in _HEADINGS]


def _like_a_link(cells: list[str], genes: set[str]) -> bool:
    words = re.findall(r"[^\s,;|>]*[^\s,;|>-]", " ".join(cells))
    if cells[0] in genes or cells[0].startswith("#"):
        return cells[0] in genes
    has_target = len(words) in (2, 3) and words[1] in genes
    return has_target or (len(words) == 3 and re.match("(?i)activat|inhibit|repress", words[2]) is not None)


def _is_type(cell: str) -> bool:
    return cell.lower() in _TYPES or cell.replace(".", "").isdigit()
