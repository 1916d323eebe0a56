"""Save and open an atlas: ``atlas.json`` for its genes and labels, ``atlas.npz`` for its numbers."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from emtscope.atlas.choices import BUILT_IN, Recipe
from emtscope.atlas.familiarity import Familiarity
from emtscope.atlas.fitting.fit import AtlasFit
from emtscope.atlas.labels import COHORT
from emtscope.atlas.model import Atlas, Reference
from emtscope.atlas.neighbours import LARGEST_RADIUS
from emtscope.atlas.percentiles import PERCENTS, Distributions
from emtscope.atlas.space import Space
from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.origin import checksum, note_input
from emtscope.core.spelling import either
from emtscope.io.output_folder import publish
from emtscope.io.saved import read_saved, write_saved

DESCRIPTION, NUMBERS, PACKED = "atlas.json", "atlas.npz", "atlas.zip"
_KIND, _VERSION = "atlas", 2
_KINDS = {"labels": "i", "variable": "b", "quantile_samples": "i"}
"""Of the arrays that are not floating-point numbers."""


@dataclass(frozen=True)
class _Description:
    recipe: Recipe
    keep_ids: bool
    seed: int
    radius: float
    affinity: float
    numbers_sha256: str
    labels: dict[str, list[str]]
    """Each label's values, starting with the cohorts."""
    stable: tuple[str, ...]
    panel: tuple[str, ...]
    genes: tuple[str, ...]
    samples: list[str] | None
    corrects_input: bool = False
    named_genes: tuple[str, ...] = ()
    emt_scores: tuple[str, ...] = ()
    name: str = ""
    credit: str = ""
    default_sets: tuple[str, ...] = ()


def write_atlas(atlas: Atlas | AtlasFit, folder: str | Path) -> None:
    """Save an atlas as a folder to share. It names no sample unless it was fitted with ``keep_names``.

    Parameters
    ----------
    atlas
        The result of ``fit_atlas`` or ``read_atlas``.
    folder
        Where to write ``atlas.json`` and ``atlas.npz``. Files that emtscope did not write are never replaced.

    Examples
    --------
    >>> counts, _ = emtscope.simulate_cohort(40, 0)
    >>> emtscope.write_atlas(emtscope.fit_atlas(counts), "to-share")
    """
    with publish(Path(folder), "write_atlas", {}, []) as scratch:
        write_files(as_atlas(atlas), scratch)


def write_files(atlas: Atlas, folder: Path, *, compact: bool = False) -> None:
    """Write the two files of an atlas; if ``compact``, with the arrays over all genes in single precision."""
    reference, labels, known = atlas.reference, atlas.reference.labels, atlas.distributions
    arrays = {
        "panel_background": atlas.panel_space.background, "panel_loadings": atlas.panel_space.loadings,
        "gene_background": atlas.gene_space.background, "gene_loadings": atlas.gene_space.loadings,
        "cohort_means": atlas.familiarity.means, "cohort_variances": atlas.familiarity.variances,
        "misfit_limits": atlas.familiarity.limits, "variable": atlas.familiarity.variable,
        "points": reference.points, "labels": np.column_stack([labels[name].cat.codes for name in labels]),
        "scores": reference.scores, "component_variance": reference.component_variance,
        "gene_variance": reference.gene_variance,
    } | ({} if reference.profiles is None else {"profiles": reference.profiles})  # fmt: skip
    if known is not None:
        arrays |= {"quantiles": known.quantiles, "quantile_samples": known.sizes}
    if compact:
        over_genes = ("gene_background", "gene_loadings", "cohort_means", "cohort_variances", "gene_variance")
        arrays |= {name: arrays[name].astype(np.float32) for name in over_genes}
    np.savez(folder / NUMBERS, **arrays)  # type: ignore[arg-type]
    description = _Description(
        atlas.recipe, atlas.keep_ids, int(atlas.seed), atlas.radius, atlas.familiarity.affinity,
        checksum(folder / NUMBERS), {name: list(map(str, labels[name].cat.categories)) for name in labels},
        atlas.stable, atlas.panel, atlas.genes,
        None if isinstance(labels.index, pd.RangeIndex) else list(map(str, labels.index)), atlas.corrects_input,
        known.genes if known else (), known.scores if known else (), atlas.name, atlas.credit, atlas.default_sets,
    )  # fmt: skip
    write_saved(folder / DESCRIPTION, _KIND, _VERSION, description)


def pack(folder: Path) -> None:
    """Put the atlas alone into an archive, since the tables beside it name samples."""
    with zipfile.ZipFile(folder / PACKED, "w") as archive:
        for name in (DESCRIPTION, NUMBERS):
            archive.write(folder / name, f"atlas/{name}")


def _atlas_files(source: str | Path) -> list[Path]:
    """Give the two files of the atlas in this folder, or beside this one of them, or else of the built-in atlas."""
    path = Path(source)
    folder = path.parent if path.name in (DESCRIPTION, NUMBERS) else path
    if not (folder / DESCRIPTION).exists() and (folder / "atlas" / DESCRIPTION).is_file():
        # The archive was unpacked here.
        folder /= "atlas"
    if not (folder / DESCRIPTION).exists() and str(path).lower() in BUILT_IN:
        folder = Path(__file__).parent / "data" / str(path).lower()
    files = [folder / DESCRIPTION, folder / NUMBERS]
    if absent := [file.name for file in files if not file.is_file()]:
        writer = either("'emtscope atlas fit'", "write_atlas")
        way_out = f"Give the folder that {writer} wrote, or a built-in atlas: {', '.join(BUILT_IN)}"
        way_out = "Unpack it first" if path.suffix == ".zip" else way_out
        raise InputError(f"{source} is no folder of an atlas: it has no {' and no '.join(absent)}. {way_out}.")
    return files


def as_atlas(atlas: Atlas | AtlasFit | str | Path) -> Atlas:
    """Take an atlas in any of the forms that users hold."""
    if isinstance(atlas, str | Path):
        return read_atlas(atlas)
    if not isinstance(atlas, Atlas | AtlasFit):
        raise InputError(f"Expected an atlas or its folder, not {type(atlas).__name__}.")
    return atlas.atlas if isinstance(atlas, AtlasFit) else atlas


def read_atlas(folder: str | Path) -> Atlas:
    """Open an atlas that any release of emtscope saved.

    Parameters
    ----------
    folder
        The folder that ``atlas fit`` or ``write_atlas`` wrote, or in which ``atlas.zip`` was unpacked; or
        ``"breast"`` for the built-in atlas of breast tumours.

    Returns
    -------
    Atlas
        The atlas, for ``place_in_atlas`` and ``run_study``.

    Examples
    --------
    >>> counts, _ = emtscope.simulate_cohort(40, 0)
    >>> emtscope.write_atlas(emtscope.fit_atlas(counts), "shared-atlas")
    >>> atlas = emtscope.read_atlas("shared-atlas")
    >>> accuracy = emtscope.read_atlas("breast").label_accuracy
    """
    described, numbers = _atlas_files(folder)
    note_input(numbers)
    about = read_saved(described, _KIND, {1: _Description, _VERSION: _Description})
    try:
        if checksum(numbers) != about.numbers_sha256:
            raise ValueError(f"{NUMBERS} was cut short, changed, or belongs to another atlas")
        with zipfile.ZipFile(numbers) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > limits.most_unpacked(numbers.stat().st_size):
                raise ValueError(f"{NUMBERS} unpacks to more than the limit for a file of its size")
        with np.load(numbers, allow_pickle=False) as stored:
            arrays = dict(stored)
        _check(about, arrays)
        arrays |= {name: one.astype(float) for name, one in arrays.items() if name not in (*_KINDS, "profiles")}
        codes = zip(about.labels.items(), arrays["labels"].T, strict=True)
        labels = pd.DataFrame({name: pd.Categorical.from_codes(column, values) for (name, values), column in codes})
        if about.samples is not None:
            labels.index = pd.Index(about.samples, object, name="sample")
    except (ValueError, OSError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(f"The atlas in {folder} is damaged: {error}. Give it as emtscope wrote it.") from None
    return Atlas(
        about.recipe, about.keep_ids, about.seed, about.radius, about.panel, about.genes, about.stable,
        Space(arrays["panel_background"], arrays["panel_loadings"]),
        Space(arrays["gene_background"], arrays["gene_loadings"]),
        Familiarity(
            arrays["cohort_means"], arrays["cohort_variances"], arrays["misfit_limits"], arrays["variable"],
            about.affinity,
        ),
        Reference(
            arrays["points"], labels, arrays["scores"], arrays["component_variance"], arrays["gene_variance"],
            arrays.get("profiles"),
        ),
        about.corrects_input,
        Distributions(about.named_genes, about.emt_scores, arrays["quantiles"], arrays["quantile_samples"])
        if about.named_genes or about.emt_scores else None,
        about.name, about.credit, about.default_sets,
    )  # fmt: skip


def _check(about: _Description, arrays: dict[str, np.ndarray]) -> None:
    if not set(about.stable) <= set(about.panel) <= set(about.genes) or len(set(about.genes)) < len(about.genes):
        raise ValueError("its lists of genes disagree")
    if list(about.labels)[:1] != [COHORT] or not 0 < about.radius <= LARGEST_RADIUS:
        raise ValueError("its cohorts or its radius are missing")
    sizes = {"panel": len(about.panel), "genes": len(about.genes), "cohorts": len(about.labels[COHORT])}
    sizes |= {"two": 2, "labels": len(about.labels)}
    shapes = {
        "panel_background": "a panel", "panel_loadings": "b panel", "gene_background": "c genes",
        "gene_loadings": "loadings genes", "cohort_means": "cohorts genes", "cohort_variances": "cohorts genes",
        "misfit_limits": "cohorts two", "points": "samples two", "labels": "samples labels", "scores": "samples kept",
        "component_variance": "cohorts later", "gene_variance": "cohorts genes", "variable": "genes",
    } | ({"profiles": "samples genes"} if "profiles" in arrays else {})  # fmt: skip
    if measures := len(about.named_genes) + len(about.emt_scores):
        sizes |= {"measures": measures, "percents": len(PERCENTS)}
        shapes |= {"quantiles": "cohorts measures percents", "quantile_samples": "cohorts measures"}
    for name, shape in shapes.items():
        array, sides = np.asarray(arrays.get(name)), shape.split()
        fits = array.ndim == len(sides) and array.shape == tuple(map(sizes.setdefault, sides, array.shape))
        if not fits or array.dtype.kind != _KINDS.get(name, "f") or not np.isfinite(array).all():
            raise ValueError(f"its '{name}' are missing, of the wrong size or not finite")
    if min(sizes["a"] + (about.recipe != "paper"), sizes["b"], sizes["samples"], sizes["kept"]) < 2:
        raise ValueError("it has too few components or samples")
    if sizes["kept"] + sizes["later"] != sizes["loadings"]:
        raise ValueError("its components do not add up")
    if min(arrays["cohort_variances"].min(), arrays["misfit_limits"].min()) <= 0 or arrays["labels"][:, 0].min() < 0:
        raise ValueError("a cohort is described in part")
