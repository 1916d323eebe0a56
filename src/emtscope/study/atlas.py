"""A study's samples in an atlas."""

from dataclasses import replace
from typing import TYPE_CHECKING

from emtscope.report.result import Result
from emtscope.study.section import StudyInputs, StudySection

if TYPE_CHECKING:
    from emtscope.atlas.model import Atlas


def _run(inputs: StudyInputs, atlas: "Atlas") -> Result:
    """Place the samples. With gene sets, score them by ASIS and, if there are two groups, compare their close pairs."""
    from emtscope.atlas.placing.place import place_in_atlas

    cohort, groups, group = inputs.cohort, inputs.groups, None
    if inputs.sets is not None and groups is not None and groups[inputs.described].nunique() == 2:
        compared = groups.where(inputs.described).cat.remove_unused_categories()
        group = str(groups.name)
        cohort = replace(cohort, samples=cohort.samples.assign(**{group: compared}))
    placement = place_in_atlas(cohort, atlas, sets=inputs.sets, group=group)
    return replace(placement, profiled=placement.profiled[:1])


SECTION = StudySection("placement", ["atlas"], _run, "No sample was placed in the atlas")
