"""A study's samples in an atlas."""

from dataclasses import replace
from pathlib import Path

from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.model import Atlas
from emtscope.atlas.placing.place import Placement, place_in_atlas
from emtscope.atlas.placing.report import placement_part
from emtscope.cohort.bulk import bulk_samples
from emtscope.cohort.gene_sets import GeneSets
from emtscope.report.parts import Report
from emtscope.study.setting import Setting


def study_atlas(setting: Setting, atlas: Atlas | AtlasFit | str | Path, sets: GeneSets | None = None) -> Placement:
    """Place the samples. With ``sets``, score them by ASIS and, if there are two groups, compare their close pairs."""
    cohort, groups = bulk_samples(setting.cohort), setting.groups
    if sets is None or groups is None or groups[setting.described].nunique() != 2:
        return place_in_atlas(cohort, atlas, sets=sets)
    compared = groups.where(setting.described).cat.remove_unused_categories()
    return place_in_atlas(replace(cohort, samples=compared.to_frame()), atlas, sets=sets, group=str(groups.name))


def study_atlas_part(placement: Placement) -> Report:
    """Present the placement, with the profile of its first sample."""
    return placement_part(placement, list(placement.coordinates["x"].dropna().index[:1]))
