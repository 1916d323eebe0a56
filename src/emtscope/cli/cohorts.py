"""The option ``--cohorts``, which stands in the place of a command's expression data."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import emtscope
from emtscope.cli.command import Output, option
from emtscope.core.errors import InputError
from emtscope.core.options import EXPRESSION
from emtscope.core.spelling import flag

TABLE_HELP = "Table with one row per cohort, and the columns cohort, expression, clinical, time and event."
CohortsTable = Annotated[Path | None, option(EXPRESSION, "FILE", f"{TABLE_HELP} Replaces EXPR.", "--cohorts")]
ExpressionOrTable = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[EXPR]", help="Expression data: files, a folder or a GEO accession.", show_default=False),
]


def files_or_table(function: str, keyword: str = "data", *, of_table: str = "") -> Callable[..., None]:
    """Run a public function, on EXPR, which is the command's parameter ``keyword``, or on its parameter ``table``.

    ``of_table`` names another function to run on the table.
    """

    def run(output: Output, table: Path | None = None, **options: Any) -> None:
        files = options.pop(keyword, None)
        if (table is None) == (not files):
            raise InputError("Give either expression data (EXPR) or a table of cohorts (--cohorts FILE).")
        called = getattr(emtscope, function if table is None else of_table or function)
        if unknown := [flag(name) for name in options if name not in inspect.signature(called).parameters]:
            raise InputError(f"{unknown[0]} does not go with {'EXPR' if table is None else '--cohorts'}. Leave it out.")
        output.present(lambda: called(files if table is None else emtscope.read_cohorts(table), **options))

    return run
