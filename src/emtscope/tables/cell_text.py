"""Single cells as people write them: text, missing values, and numbers in any national style."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from emtscope.core.errors import InputError

MISSING = frozenset({
    "", "na", "n/a", "n.a.", "<na>", "nan", "null", "--", "'--", "#n/a", "#div/0!", "#value!", "#ref!", "#num!",
    "#name?", "#null!", "[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]",
})  # fmt: skip
# These can be real text ('None' as a therapy), but are never numbers.
NO_NUMBER = MISSING | {
    "-", ".", "?", "none", "nd", "n.d.", "unknown", "unk", "missing", "not available", "not reported", "not applicable",
}  # fmt: skip
FORMULA_START = ("=", "+", "-", "@")

_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff\u200b]")
_NUMBER_LIKE = re.compile(r"[-+\u2212]?(?:[.,]?\d[\d.,'\u00a0\u202f ]*(?:e[-+]?\d+)?|inf(?:inity)?)", re.IGNORECASE)
_COULD_BE_GROUPED = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")


def clean(cell: str) -> str:
    """Strip stray spaces and control characters, and the apostrophe that keeps a formula as text."""
    text = cell.strip()
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _CONTROL.sub("", text)).strip()
    return text[1:] if text[:1] == "'" and text[1:2] in FORMULA_START else text


def clean_all(cells: pa.ChunkedArray) -> list[str]:
    """Clean a column; most need nothing, which is quick to see."""
    plain = cells.to_numpy().tolist()
    return list(map(clean, plain)) if pc.any(pc.match_substring_regex(cells, "^[ ']|[^ -~]| $")).as_py() else plain


def name_key(name: object) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    if (text := str(name)).isascii() and text.isalnum():
        return text.lower()
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).casefold())


def looks_numeric(cell: str) -> bool:
    """Tell whether a clean cell is a number in some style."""
    return _NUMBER_LIKE.fullmatch(cell) is not None


def mostly_numeric(cells: Iterable[str]) -> bool:
    """Tell whether at least half of the cells that hold anything are numbers."""
    held = [cell for cell in cells if cell.lower() not in NO_NUMBER]
    return 2 * sum(map(looks_numeric, held)) >= len(held)


def decimal_mark(cells: Iterable[str], where: str) -> str:
    """Infer from some cells whether '.' or ',' marks decimals; stop where they could mark thousands as well."""
    numbers = [cell for cell in cells if looks_numeric(cell)]
    marked = [cell for cell in numbers if "." in cell or "," in cell]
    votes = {".": 0, ",": 0}
    for cell in marked:
        if not _COULD_BE_GROUPED.fullmatch(cell):
            last = max(".,", key=cell.rfind)
            votes[last if cell.count(last) == 1 else ".,".replace(last, "")] += 1
    if any(votes.values()) or not marked:
        return max(votes, key=votes.__getitem__)
    # '2.922' among '845' and '310' may be days written with a thousands point.
    hundreds = sum(cell.isdigit() and len(cell) == 3 for cell in numbers)
    thousands = any(cell.isdigit() and len(cell) > 3 for cell in numbers)
    commas = [cell for cell in marked if "," in cell]
    if commas or (hundreds > 0.05 * len(numbers) and not thousands):
        example = (commas or marked)[0]
        raise InputError(
            f"{where}: in '{example}' the '{example[-4]}' could mark decimals or thousands. Save the file without "
            "thousands separators and with a decimal point."
        )
    return "."


@dataclass(frozen=True)
class Numbers:
    """Parsed cells, NaN where missing, and the position of the first that is neither a number nor missing."""

    values: np.ndarray
    first_bad: int | None


def parse_numbers(cells: pa.Array | pa.ChunkedArray, decimal: str) -> Numbers:
    """Parse text cells, given their decimal mark; the other mark and spaces may only group thousands."""
    grouping = "[" + ".,".replace(decimal, "") + "' \u00a0\u202f]"
    digits = rf"(\d*|[1-9]\d{{0,2}}({grouping}\d{{3}})+)(\{decimal}\d*)?"
    cells = pc.replace_substring(pc.utf8_lower(pc.utf8_trim_whitespace(cells.fill_null(""))), "\u2212", "-")
    missing = pc.is_in(cells, pa.array(NO_NUMBER))
    well_formed = pc.match_substring_regex(cells, rf"^[-+]?({digits}(e[-+]?\d+)?|inf|infinity)$")
    valid = pc.and_(well_formed, pc.match_substring_regex(cells, r"^[-+]?([.,]?\d|inf)"))
    plain = pc.replace_substring(
        pc.replace_substring_regex(pc.if_else(valid, cells, "nan"), grouping, ""), decimal, "."
    )
    bad = pc.index(pc.or_(valid, missing), False).as_py()
    return Numbers(np.array(plain.cast(pa.float64())), None if bad < 0 else bad)
