"""The figures and tables of an atlas, and of samples placed in one."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from emtscope.atlas.figures import MOST_VALUES, atlas_map, close_pairs_map, cohort_effects, label_accuracy, pathway_map
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.placing.place import PlacedPathways, Placement
from emtscope.atlas.placing.profile import main_label, page_inches, sample_profile
from emtscope.core.wording import shorten
from emtscope.report.parts import Picture, Section, Table, panel

_MOST_MAPS, _MAP_INCHES = 6, (4.4, 3.4)
_HEXAGON_MAPS, _IN_A_ROW = 6, 3


def fit_sections(fit: AtlasFit) -> list[Section]:
    """Show the map by each label, and the diagnostics."""
    maps = _maps(fit, fit.atlas.reference.labels, "The atlas's samples")
    effects = Picture(
        "cohort_effects",
        "The share of each component's variance that lies between cohorts; x and y mark the map of each recipe. The "
        "paper's recipe suits the data only if its first two components take nearly all of it.",
        [panel(cohort_effects, fit)],
        (4.6, 2.4),
    )
    missing = fit.missing_genes.groupby(["removed", "share", "axis"], sort=False, as_index=False).mean()
    tables = [
        Table("Components", fit.components, "components.tsv"),
        Table("Neighbourhoods after refitting", fit.stability, "stability.tsv"),
        Table("Coordinates without some genes against those with all, mean of the draws", missing, "missing_genes.tsv"),
        Table("How the cohorts' labels differ, from 0 to 1", fit.makeup, "makeup.tsv"),
    ]
    several = fit.coordinates["cohort"].nunique() > 1
    diagnostics = Section("Diagnostics", pictures=[effects] * several, tables=tables)
    return [Section("Map", pictures=maps), *_label_section(fit), diagnostics]


def _label_section(fit: AtlasFit) -> list[Section]:
    accuracy = fit.atlas.label_accuracy
    values = min(accuracy["sensitivity"].count(), MOST_VALUES)
    caption = "Of the samples with each value, those that their neighbours' vote finds when they are held out."
    found = Picture("label_accuracy", caption, [panel(label_accuracy, fit)], (3.6, 0.3 + 0.24 * values))
    table = Table("Each label in cross-validation", accuracy, "label_accuracy.tsv")
    return [Section("Labels", pictures=[found] * bool(values), tables=[table])] * bool(len(accuracy))


def placement_sections(placement: Placement, tables: dict[str, pd.DataFrame]) -> list[Section]:
    """Show the samples on the map, the pathways, the close pairs and the profiles."""

    def shown(**captions: str) -> list[Table]:
        return [
            Table(caption, tables[name], f"{name}.tsv")
            for name, caption in captions.items()
            if len(tables.get(name, ()))
        ]

    labels = dict.fromkeys([main_label(placement), *placement.atlas.voters])
    maps = _maps(placement, labels, "The placed samples (black marks) over the atlas's own,")
    about = shown(
        placement="Each sample's verdict",
        atlas_labels="The labels that the neighbours vote for, for research only",
        label_accuracy="Each label in the atlas's cross-validation",
        percentiles="Percentiles among the atlas's samples",
        coordinates="Coordinates",
    )
    sections = [Section("Atlas", pictures=maps, tables=about)]
    if placement.pathways is not None:
        scores = shown(neighbourhood="Scores against the neighbours'", asis_gradients="Each set's gradient on the map")
        sections.append(
            Section("Pathways in the atlas", pictures=_hexagons(placement, placement.pathways), tables=scores)
        )
    if (pairs := placement.close_pairs) is not None and len(pairs.pairs):
        joined = Picture("close_pairs", "The close pairs on the map.", [panel(close_pairs_map, placement)], _MAP_INCHES)
        compared = shown(
            close_pair_pathways=f"ASIS in {shorten(pairs.second)} less {shorten(pairs.first)}", close_pairs="The pairs"
        )
        sections.append(Section("Close pairs", pictures=[joined], tables=compared))
    pages = [
        Picture(
            f"sample_profile_{number}",
            f"{shorten(sample)} in the atlas. The star is its place. Its pathways are compared with the samples in the "
            "circle, and are red or blue outside their predictive interval. Open marks are approximate percentiles.",
            [panel(sample_profile, placement, sample)], page_inches(placement, sample),
        )
        for number, sample in enumerate(placement.profiled, 1)
    ]  # fmt: skip
    profiles = [Section("Profiles", pictures=pages)] * bool(pages)
    return profiles + sections if len(placement.status) == 1 else sections + profiles


def _maps(result: AtlasFit | Placement, labels: Iterable[str], shown: str) -> list[Picture]:
    return [
        Picture(f"atlas_map_{n}", f"{shown} by {shorten(label)}.", [panel(atlas_map, result, label)], _MAP_INCHES)
        for n, label in enumerate(list(labels)[:_MOST_MAPS], 1)
    ]


def _hexagons(placement: Placement, pathways: PlacedPathways) -> list[Picture]:
    gradients = pathways.gradients.sort_values("r2", ascending=False)
    # Sets that rise the same way would fill the page with one picture, so the best of each direction comes first.
    direction = np.round(np.arctan2(gradients["y"], gradients["x"]) / np.pi * 4) % 8
    names = gradients["set"].iloc[np.argsort(direction.groupby(direction).cumcount(), kind="stable")[:_HEXAGON_MAPS]]
    return [
        Picture(
            f"pathway_maps_{start // _IN_A_ROW + 1}",
            "Mean ASIS of the atlas's own samples, for the sets that best follow the map, in different directions. "
            "Arrows point up the gradient.",
            [panel(pathway_map, placement, name) for name in names.iloc[start : start + _IN_A_ROW]],
            (2.2, 2.2),
        )
        for start in range(0, len(names), _IN_A_ROW)
    ]
