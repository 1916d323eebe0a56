"""``emtscope study``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from emtscope.cli.options import (
    Covariates,
    FollowUp,
    Joining,
    Output,
    Reading,
    Scoring,
    Seed,
    Sets,
    Time,
    option,
    split,
)
from emtscope.cli.terminal import working

_FURTHER = "Further analyses"


def study(
    *,
    reading: Reading,
    joining: Joining,
    group: Annotated[str | None, option("Clinical data", "COLUMN", "Groups to compare the scores across.")] = None,
    control: Annotated[
        str | None, option("Clinical data", "VALUE", "The group that small groups are tested against.")
    ] = None,
    purity: Annotated[
        str | None, option("Clinical data", "COLUMN", "Tumour purity, in place of the stromal score.")
    ] = None,
    time: Time = None,
    event: Annotated[str | None, option("Survival", "COLUMN", "Status at that time.")] = None,
    covariates: Covariates = None,
    horizon: Annotated[
        float | None, option("Survival", "TIME", "By when to judge what the scores add; up to five years by default.")
    ] = None,
    follow_up: FollowUp,
    sets: Sets = None,
    atlas: Annotated[Path | None, option(_FURTHER, "DIR", "An atlas to place the samples in.")] = None,
    signature: Annotated[Path | None, option(_FURTHER, "FILE", "A gene-pair signature to apply.")] = None,
    seed: Seed = 0,
    scoring: Scoring,
    model: Annotated[Path | None, option("Scores", "FILE", "A model.json from 'train', to use for mu.")] = None,
    output: Output,
) -> None:
    """Score a cohort, compare the scores across groups, and relate them to survival.

    Example: emtscope study counts.tsv.gz --clinical patients.tsv --time days --event status --covariates age,stage
    """
    from emtscope.atlas.store import atlas_files
    from emtscope.cli.inputs import input_paths, read_cohort, scoring_keywords
    from emtscope.cli.output import Run
    from emtscope.cohort.gene_sets import gene_set_files
    from emtscope.study.part import study_part
    from emtscope.study.run import run_study

    resources = [
        scoring.offset_reference,
        model,
        signature,
        *gene_set_files(sets or []),
        *(atlas_files(atlas) if atlas else []),
    ]
    run = Run("study", output, input_paths(reading, *resources))
    cohort = read_cohort(run, reading, joining)
    with working("Analysing"):
        result = run_study(
            cohort,
            time=time,
            event=event,
            covariates=split(covariates),
            start=follow_up.start,
            group=group,
            control=control,
            purity=purity,
            horizon=horizon,
            sets=sets or None,
            atlas=atlas,
            signature=signature,
            model=model,
            sample_type=scoring.sample_type,
            patient=joining.patient,
            event_values=split(follow_up.event_value),
            time_unit=follow_up.time_unit,
            repeats=follow_up.repeats,
            seed=seed,
            **scoring_keywords(scoring),
        )
    part = study_part(result)
    run.present(replace(part, record={**part.record, "seed": seed}), "EMT study", result.cohort)
