"""``emtscope train``."""

from pathlib import Path
from typing import Annotated

from emtscope.cli.command import Expression, command, option
from emtscope.core.options import SampleOptions

_MODEL, _CHECK = "Model", "Cross-validation"


@command("train_model", "clinical", SampleOptions, "seed", "threads", "scheduler")
def train(
    *,
    data: Expression,
    label: Annotated[str, option(_MODEL, "COLUMN", "Column with each sample's class: E, E/M or M.")],
    classes: Annotated[
        list[str] | None,
        option(_MODEL, "LIST", "Your own names for the three classes, from epithelial to mesenchymal."),
    ] = None,
    candidates: Annotated[
        Path | None,
        option(_MODEL, "FILE", "Genes and ratios to try, such as VIM/CDH1; the built-in EMT genes by default."),
    ] = None,
    predictors: Annotated[
        int, option(_MODEL, "1|2|3", "Number of candidates in a model; every combination is fitted.")
    ] = 2,
    keep: Annotated[int, option(_MODEL, "N", "How many of the best models to list.")] = 200_000,
    folds: Annotated[
        int | None, option(_CHECK, "N", "Number of folds; by default one per patient, or 10 for over 500 patients.")
    ] = None,
    nested: Annotated[
        bool,
        option(
            _CHECK,
            None,
            "Repeat the search in each fold, for an accuracy that is not optimistic (the default).",
            "--nested/--no-nested",
        ),
    ] = True,
) -> None:
    """Train your own EMT model on labelled samples, for 'score --model'.

    Example: emtscope train lines.tsv --clinical lines_info.tsv --label state -o out
    """
