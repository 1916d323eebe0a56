"""What the validation pages share."""

from collections.abc import Iterable


def table_of(header: str, rows: Iterable[Iterable[object]]) -> str:
    """Write a Markdown table under headings such as ``Claim | Result``."""
    lines = [f"| {header} |", "|" + "---|" * (header.count("|") + 1)]
    return "\n".join([*lines, *(f"| {' | '.join(map(str, row))} |" for row in rows), ""])
