"""The ``emtscope`` command."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from emtscope._version import __version__
from emtscope.cli import (
    atlas,
    compare,
    convert,
    demo,
    marker,
    meta,
    mixture,
    network,
    pairs,
    pathways,
    score,
    simulate,
    study,
    subtype,
    survival,
    train,
)
from emtscope.cli.line import Recording
from emtscope.cli.terminal import say

app = typer.Typer(
    cls=Recording,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for function in (
    demo.demo,
    study.study,
    score.score,
    survival.survival,
    meta.meta,
    mixture.mixture,
    pathways.pathways,
    subtype.subtype,
    compare.compare,
    train.train,
    simulate.simulate,
    network.network,
    convert.convert,
):
    app.command()(function)
for name, family in {"marker": marker, "atlas": atlas, "pairs": pairs}.items():
    app.add_typer(family.app, name=name, no_args_is_help=True)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"emtscope {__version__}")
        raise typer.Exit


@app.callback()
def overview(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Score epithelial-mesenchymal transition (EMT) in expression data and relate it to outcome.

    Example: emtscope demo
    """


def main() -> None:
    """Run the command."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    # Imports and gene tables make a million objects that all stay alive; searching them for cycles is wasted time.
    gc.set_threshold(100_000)
    # After each matrix product the idle threads of OpenBLAS would spin for a tenth of a second.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    # A job that is told to end then removes its scratch files, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="emtscope")
    except SystemExit as ending:
        if ending.code == 128 + signal.SIGINT:
            # Scratch files are gone by now, and Python would wait for threads that cannot be interrupted.
            os._exit(128 + signal.SIGINT)
        # Nor need they be searched as Python shuts down.
        gc.freeze()
        raise
