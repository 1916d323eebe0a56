"""``emtscope score``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from emtscope.cli.options import Joining, Output, Reading, Scoring, option
from emtscope.cli.terminal import working


def score(
    *,
    reading: Reading,
    joining: Joining,
    scoring: Scoring,
    model: Annotated[Path | None, option("Scores", "FILE", "A model.json from 'train', to use for mu.")] = None,
    output: Output,
) -> None:
    """Score EMT in each sample: mu with its call, 76GS and KS.

    Example: emtscope score counts.tsv.gz -o out
    """
    from emtscope.cli.inputs import input_paths, read_cohort, scoring_keywords
    from emtscope.cli.output import Run
    from emtscope.scores import score as emt
    from emtscope.scores.mu.store import read_model
    from emtscope.scores.report import scores_part

    run = Run("score", output, input_paths(reading, scoring.offset_reference, model))
    trained = None if model is None else read_model(model)
    cohort = read_cohort(run, reading, joining)
    with working("Scoring"):
        scores = emt.score(cohort, model=trained, **scoring_keywords(scoring))
    part = scores_part(scores, emt.main_scores(scores, scoring.sample_type))
    if trained is not None:
        part = replace(part, record={**part.record, "model": trained.name})
    run.present(part, "EMT scores", replace(cohort, facts=scores.facts))
