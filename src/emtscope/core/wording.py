"""Numbers and lists as they appear in messages and reports."""

import math
import re
from collections.abc import Iterable, Sequence

_LONGEST_QUOTE = 60


def count(n: int, noun: str, plural: str | None = None) -> str:
    """Give '1 gene' or '1,200 genes'."""
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def shorten(text: object, length: int = _LONGEST_QUOTE) -> str:
    """Cut a user's text to a length that a message or a label can hold; names often differ only at the end."""
    line = " ".join(str(text).split())
    return line if len(line) <= length else line[: length * 2 // 3] + "…" + line[length * 2 // 3 - length + 1 :]


def listing(items: Iterable[object], most: int = 5) -> str:
    """Give 'a, b, c and 7 more', each of a user's texts shortened."""
    return phrases([shorten(item) if i < most else "" for i, item in enumerate(items)], most)


def phrases(items: Iterable[str], most: int = 5) -> str:
    """List phrases of our own, which are never cut. The caller shortens any user's text within them."""
    items = list(items)
    shown = ", ".join(items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def all_of(items: Sequence[str]) -> str:
    """Give 'a, b and c'."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capital(text: str) -> str:
    """Start a sentence, unless its first word is mu, which is a symbol."""
    return text if re.match(r"mu\b", text) else text[:1].upper() + text[1:]


def number(value: float) -> str:
    """Give three significant digits without cutting whole numbers short, and NA for a missing value."""
    if not math.isfinite(value):
        return "NA"
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def p_value(p: float) -> str:
    """Give 'p = 0.032', 'p = 4.1e-09' or 'p not available'."""
    if math.isnan(p):
        return "p not available"
    return "p < 1e-300" if p < 1e-300 else f"p = {p:.1e}" if p < 0.001 else f"p = {p:.2g}"


def p_cell(p: float) -> str:
    """Give a p-value as journals' tables do: '0.43', '0.032' or '<0.001'; nothing for a missing one."""
    if math.isnan(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}" if p < 0.0995 else f"{p:.2f}"


def interval(value: float, lower: float, upper: float) -> str:
    """Give '1.31 (1.05 to 1.64)', with more digits where the numbers are small or the interval is narrow."""
    decimals = min(8, 1 - math.floor(math.log10(upper - lower))) if 0 < upper - lower < 0.02 else 2
    parts = [f"{part:.{decimals}f}" if 0.095 <= abs(part) < 100 else number(part) for part in (value, lower, upper)]
    return "{} ({} to {})".format(*parts)


def estimate(value: float, lower: float, upper: float, p: float) -> str:
    """Give '1.31 (1.05 to 1.64), p = 0.017', or say that there is no estimate."""
    return f"{interval(value, lower, upper)}, {p_value(p)}" if math.isfinite(value) else "not estimable"
