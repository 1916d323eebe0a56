"""Keep one column a sample where a table gives each sample in several units."""

import re
from dataclasses import replace

import numpy as np

from emtscope.core.choices import StatedUnits
from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.core.wording import listing
from emtscope.io.expression.per_sample.one_sample import name_from_file
from emtscope.tables.grid import Grid

UNIT_IN_NAME = re.compile(r"(?i)(?<![a-z])(count|cpm|tpm|[fr]pkm)s?(?![a-z])")
# TCGAbiolinks puts the GDC's six columns of each file side by side.
_GDC_COLUMN = re.compile(r"(?i)((?:(?:tpm|fpkm|fpkm.uq).)?unstranded|stranded.(?:first|second))[\W_](.+)")
_GDC_UNITS = {"unstranded": "counts", "tpmunstranded": "tpm", "fpkmunstranded": "fpkm"}
_NORMALISED = re.compile(r"(?i)(?<![a-z])norm(ali[sz]ed)?(?![a-z])")
_SPELLINGS = {"count": "counts", "rpkm": "fpkm"}
_EDGES = "_.-:() "


def in_one_unit(source: str, grid: Grid, units: StatedUnits | None) -> tuple[Grid, np.ndarray, str | None]:
    """Give the grid with its samples' bare names, which columns to keep, and their units if that was a choice."""
    wanted, names = "counts" if units == "umi" else units, grid.names
    gdc = [_GDC_COLUMN.fullmatch(name) for name in names]
    if is_gdc := len({found[1] for found in gdc if found}) > 1:
        kinds = [found and _GDC_UNITS.get(re.sub(r"[\W_]", "", found[1].lower())) for found in gdc]
        samples = [found[2] if found else "" for found in gdc]
    else:
        found = [UNIT_IN_NAME.search(name) for name in names]
        kinds = [unit and _SPELLINGS.get(unit[1].lower(), unit[1].lower()) for unit in found]
        samples = [UNIT_IN_NAME.sub("", name, count=1).strip(_EDGES) for name in names]
    offered = sorted({kind for kind in kinds if kind})
    marked, copies = np.array([bool(kind) for kind in kinds]), _normalised_copies(grid)
    if not offered:
        return grid, ~copies, None
    bare = [name.lower() for name, sample, kind in zip(names, samples, kinds, strict=True) if kind and not sample]
    # 'FPKM_conf_lo' only qualifies 'FPKM'.
    extra = np.array(
        [re.match(rf"({'|'.join(set(bare)) or '$'})[\W_]+[a-z]", name.lower()) is not None for name in names]
    )
    if len(offered) == 1 and not is_gdc:
        own = [sample for sample, kind in zip(samples, kinds, strict=True) if kind and sample]
        kept = ~(extra | copies | _about_samples(names, own, marked))
        # One sample's file may have columns that its program left empty.
        return grid, kept & ~np.isnan(grid.values).all(axis=1) if len(bare) == 1 else kept, None
    if wanted is None and (is_gdc or len(bare) == len(offered)):
        # As for the formats that have a reader of their own.
        wanted = "counts" if is_gdc and "counts" in offered else "tpm" if "tpm" in offered else offered[0]  # type: ignore[assignment]
    if wanted not in offered:
        raise InputError(
            f"{source} has columns in several units ({listing(offered)}). Choose one with {option('units')}."
        )
    kept = np.array([kind == wanted for kind in kinds]) & ~copies
    kept &= ~extra if (kept & ~extra).any() else True
    return replace(grid, names=[sample or name_from_file(source) for sample in samples]), kept, wanted


def _about_samples(names: list[str], samples: list[str], marked: np.ndarray) -> np.ndarray:
    """Mark the columns without a unit that name a sample which has one, as 'cov.S1' does beside 'FPKM.S1'."""
    if marked.all() or not samples:
        return np.zeros(len(names), dtype=bool)
    named = re.compile(rf"(?<![^\W_])({'|'.join(map(re.escape, samples))})(?![^\W_])")
    found = np.array([not own and named.search(name) is not None for name, own in zip(names, marked, strict=True)])
    return found if found.sum() % len(samples) == 0 else np.zeros(len(names), dtype=bool)


def _normalised_copies(grid: Grid) -> np.ndarray:
    """Mark the columns that are called normalised, and are another column times a factor."""
    copies = np.array([_NORMALISED.search(name) is not None for name in grid.names])
    if copies.any() and not copies.all():
        some = np.nan_to_num(grid.values[:, :: 1 + grid.values.shape[1] // 500], posinf=0, neginf=0)
        some = some / np.linalg.norm(some, axis=1, keepdims=True).clip(min=1e-300)
        copies[copies] = (some[copies] @ some[~copies].T).max(axis=1) > 1 - 1e-5
        return copies
    return np.zeros(len(copies), dtype=bool)
