"""What the validation pages share."""

from collections.abc import Iterable, Sequence


def table_of(header: str | Sequence[object], rows: Iterable[Iterable[object]]) -> str:
    """Write a Markdown table. Its headings are listed, or written as in ``Claim | Result``."""
    headings = header.split("|") if isinstance(header, str) else header
    first, *lines = (f"| {' | '.join(str(cell).strip() for cell in row)} |" for row in (headings, *rows))
    return "\n".join([first, "|" + "---|" * len(headings), *lines, ""])
