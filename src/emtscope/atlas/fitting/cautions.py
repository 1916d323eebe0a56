"""What an atlas's diagnostics say against trusting it."""

from collections.abc import Iterator

import pandas as pd

from emtscope.atlas.choices import Recipe
from emtscope.core.notes import Note, caution
from emtscope.core.wording import listing, shorten

_MUCH_BIOLOGY, _MUCH_COHORT, _UNSTEADY = 0.5, 0.2, 0.4


def cohort_r2_of_map(components: pd.DataFrame, recipe: Recipe) -> pd.Series:
    """Give the shares of the variance of x and of y that lie between cohorts."""
    return components["cohort_r2"][(components["recipe"] == recipe) & (components["axis"] != "")]


def atlas_cautions(
    recipe: Recipe, components: pd.DataFrame, stability: pd.DataFrame, makeup: pd.DataFrame, biology_removed: float
) -> Iterator[Note]:
    """Judge the diagnostics, which are those of ``AtlasFit``."""
    if len(unlike := makeup[makeup["flagged"]].sort_values("difference", ascending=False)):
        worst = unlike.iloc[0]
        yield caution(
            "unlike-cohorts",
            f"The cohorts differ in make-up ({listing(unlike['label'].unique())}), and that biology is removed with "
            "the platforms' difference. Use cohorts of a like mix, or give those of one platform as one. They differ "
            f"most in '{shorten(worst['label'])}': {worst['difference']:.0%} of the samples would have to change for "
            f"{shorten(worst['first'])} and {shorten(worst['second'])} to agree."
            + " They share no value; if only the spelling differs, mend that."
            * bool(worst["difference"] > 0.999),
        )
    if biology_removed > _MUCH_BIOLOGY:
        cause = "PC1 and PC2" if recipe == "paper" else "the cohorts' mean profiles"
        way_out = "Use the default recipe." if recipe == "paper" else "Give cohorts of one platform as one."
        yield caution(
            "biology-removed",
            f"Removing {cause} takes {biology_removed:.0%} of a main axis along which samples differ within their "
            f"cohorts, so the map misses it. {way_out}",
        )
    if stability["jaccard"].mean() < _UNSTEADY:
        yield caution(
            "unstable-map",
            "Other samples give another map, so neighbourhoods say little. There are too few samples, or no two axes "
            "of variation stand out; components.tsv shows their sizes.",
        )
    if cohort_r2_of_map(components, recipe).max() > _MUCH_COHORT:
        yield caution("cohorts-apart", "The map shows the cohorts as much as the biology.")
