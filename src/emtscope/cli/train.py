"""``emtscope train``."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from emtscope.cli.options import Joining, Output, Reading, Seed, Workers, option, split
from emtscope.cli.terminal import working

_MODEL, _CHECK = "Model", "Cross-validation"


def train(
    *,
    reading: Reading,
    label: Annotated[str, option(_MODEL, "COLUMN", "Each sample's class: E, E/M or M.")],
    classes: Annotated[
        list[str] | None, option(_MODEL, "LIST", "Other names of the three classes, from epithelial to mesenchymal.")
    ] = None,
    candidates: Annotated[
        Path | None, option(_MODEL, "FILE", "Genes and ratios such as VIM/CDH1; the built-in EMT genes by default.")
    ] = None,
    predictors: Annotated[int, option(_MODEL, "1|2|3", "Candidates in a model; every combination is fitted.")] = 2,
    keep: Annotated[int, option(_MODEL, "N", "How many of the best models to list.")] = 200_000,
    folds: Annotated[int | None, option(_CHECK, "N", "By default one for each patient, or 10 for over 500.")] = None,
    nested: Annotated[
        bool, option(_CHECK, None, "Also repeat the search in each fold.", "--nested/--no-nested")
    ] = True,
    seed: Seed = 0,
    joining: Joining,
    workers: Workers,
    output: Output,
) -> None:
    """Train your own EMT model on labelled samples, for 'score --model'.

    Example: emtscope train lines.tsv --clinical lines_info.tsv --label state -o out
    """
    from emtscope.cli.inputs import input_paths, read_cohort
    from emtscope.cli.output import Run
    from emtscope.scores.mu.store import write_model
    from emtscope.training.report import training_part
    from emtscope.training.train import train_model

    run = Run("train", output, input_paths(reading, candidates))
    cohort = read_cohort(run, reading, joining)
    with working("Training"):
        training = train_model(
            cohort, label=label, classes=split(classes), candidates=candidates, predictors=predictors, folds=folds,
            nested=nested, keep=keep, patient=joining.patient, seed=seed, **asdict(workers),
        )  # fmt: skip
    run.present(
        training_part(training, seed),
        "A trained EMT model",
        replace(cohort, facts=training.facts),
        lambda folder: write_model(training.model, folder / "model.json"),
    )
