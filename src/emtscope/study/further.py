"""The parts of a study beyond scores, groups and survival: running those that can run, and presenting them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from emtscope.atlas.model import Atlas
from emtscope.atlas.placing.place import Placement
from emtscope.core.errors import EmtscopeError
from emtscope.mixtures.report import mixture_part
from emtscope.mixtures.result import Mixture
from emtscope.mixtures.samples import mixture
from emtscope.pairs.signature import Signature
from emtscope.pairs.validation.signatures import Signatures, apply_signature, signature_part
from emtscope.report.parts import Report
from emtscope.scores.score import Scores
from emtscope.study.atlas import study_atlas, study_atlas_part
from emtscope.study.increment import ScoreIncrements, increments_part, score_increments
from emtscope.study.pathways import StudyPathways, study_pathways, study_pathways_part
from emtscope.study.setting import Setting

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Further:
    """Each is None if it was not asked for or could not run."""

    mixture: Mixture | None
    increments: ScoreIncrements | None
    pathways: StudyPathways | None
    placement: Placement | None
    signature: Signatures | None


def run_further(
    setting: Setting,
    horizon: float | None,
    sets: dict[str, list[str]] | None,
    atlas: Atlas | None,
    signature: Signature | None,
    skipped: list[str],
) -> Further:
    """Run what the inputs allow. A part that the data cannot support costs the study only that part."""

    def attempt(failure: str, part: Callable[..., _Result], *inputs: object, **options: object) -> _Result | None:
        try:
            return None if any(given is None for given in inputs) else part(*inputs, **options)
        except EmtscopeError as error:
            skipped.append(f"{failure}: {str(error).removesuffix('.')}.")
            return None

    lines = setting.cohort if setting.sample_type == "cell-line" and not setting.cohort.facts.single_cell else None
    followed = None if setting.outcome is None else setting
    return Further(
        attempt("Hybrids were not told from mixtures", mixture, lines),
        attempt("What the scores add to other predictors was not judged", score_increments, followed, horizon=horizon),
        attempt("No pathways were scored", study_pathways, setting, sets),
        attempt("No sample was placed in the atlas", study_atlas, setting, atlas, sets=sets),
        attempt("The signature was not applied", apply_signature, setting, signature),
    )


def further_parts(further: Further, scores: Scores) -> list[Report]:
    """Present those that ran."""
    presenters: list[tuple[object, Callable[..., Report]]] = [
        (further.mixture, partial(mixture_part, hybrid=scores.table["call"] == "E/M")),
        (further.increments, increments_part),
        (further.pathways, study_pathways_part),
        (further.placement, study_atlas_part),
        (further.signature, signature_part),
    ]
    return [present(result) for result, present in presenters if result is not None]
