"""What users may state about expression data in place of what would be detected."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypedDict, get_args

from emtscope.core.choices import Orientation, Species, StatedScale, StatedUnits
from emtscope.core.errors import InputError

GIVEN = "given"
"""The evidence for a conclusion that the user stated."""


class InputOptions(TypedDict, total=False):
    """Keywords of every function that takes expression data; None or absent means 'detect it'."""

    units: StatedUnits | None
    scale: StatedScale | None
    species: Species | None
    orientation: Orientation | None
    platform: str | Path | None
    keep_ids: bool
    gene_lengths: str | Path | None
    layer: str | None
    single_cell: bool | None
    cdf: str | Path | None
    quantile: bool | None
    pool: bool


def stated_in(options: InputOptions) -> dict[str, str | bool]:
    """Give the options that say something about the values or the genes, in a form that can be stored."""
    names = ("units", "scale", "species", "platform", "keep_ids", "gene_lengths", "pool")
    stated = {name: value for name in names if (value := options.get(name))}
    if (single_cell := options.get("single_cell")) is not None:
        stated["single_cell"] = bool(single_cell)
    return {name: value if isinstance(value, bool) else str(value) for name, value in stated.items()}


def check_choice(name: str, value: object, choices: object) -> None:
    """Refuse a value that the Literal type ``choices`` does not list."""
    if value is not None and value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}.")


def as_list(names: Sequence[str]) -> list[str]:
    """Take one name for a list of one, not for a list of letters."""
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def check_options(options: InputOptions) -> None:
    """Catch misspelt keywords and values, which would otherwise be ignored."""
    if unknown := set(options) - set(InputOptions.__annotations__):
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    for name, choices in (
        ("units", StatedUnits),
        ("scale", StatedScale),
        ("species", Species),
        ("orientation", Orientation),
    ):
        check_choice(name, options.get(name), choices)
