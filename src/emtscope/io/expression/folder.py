"""Find the expression files in a folder."""

import re
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.core.wording import listing, phrases
from emtscope.io.expression.affymetrix import cdf
from emtscope.io.expression.formats import FORMATS
from emtscope.io.expression.per_sample import gdc
from emtscope.io.expression.per_sample.htseq import is_htseq
from emtscope.io.expression.single_cell.tenx import is_run, is_unfiltered, run_of
from emtscope.tables.source import read_head

_MOST_FILES = 100_000
_DEPTH, _DEPTH_OF_RUNS = 3, 7
_NAMED_LIKE_A_SAMPLE = re.compile(r"(?i)star_gene_counts|quant\.sf|genes\.results|htseq|\.cel(\.gz)?$")
# By-products that look like a sample's values.
_BESIDE_THE_POINT = re.compile(r".*(\.summary|quant\.genes\.sf|\.parcel|\.partial)(\.gz)?|(aux_info|logs|libParams)")


def expression_files(folder: Path) -> list[Path]:
    """Give the files of one format in a folder and below, with a sample sheet or CDF that lies there."""
    if any((folder / name).exists() for name in (".zgroup", ".zattrs", "zarr.json")) or folder.suffix == ".zarr":
        raise InputError(f"{folder} is a Zarr store, which is not read. Open it with anndata, and save it as .h5ad.")
    found: dict[str, list[Path]] = {}
    files = _files(folder, _DEPTH)
    for path in files:
        if kind := _kind(path):
            found.setdefault(kind, []).append(path)
    # Cell Ranger puts its matrices deep below each run.
    if found.keys() <= {"10x", "companion"} and (runs := list(filter(is_run, _files(folder, _DEPTH_OF_RUNS)))):
        found["10x"] = runs
    companions = found.pop("companion", [])
    if "RSEM" in found:
        found["RSEM"] = [path for path in found["RSEM"] if ".isoforms." not in path.name] or found["RSEM"]
    if "10x" in found:
        found["10x"] = _one_for_each_run(folder, found["10x"])
    if len(found) > 1 or len(found.get("cBioPortal", [])) > 1:
        examples = phrases(f"{kind} ({listing((path.name for path in paths), 2)})" for kind, paths in found.items())
        raise InputError(f"{folder} holds several kinds of expression data: {examples}. Name the files that you mean.")
    if not found:
        held = listing(path.name for path in files) or "nothing"
        *some, last = (known.name for known in FORMATS if known.in_folders)
        raise InputError(
            f"{folder} holds no {', '.join(some)} or {last} files, but {held}. Name the file that you mean."
        )
    return next(iter(found.values())) + companions


def _one_for_each_run(folder: Path, matrices: list[Path]) -> list[Path]:
    """Drop a run's matrix of all droplets if it has one of cells, and its Matrix Market copy if it has an HDF5 file."""
    cells = {run_of(path) for path in matrices if not is_unfiltered(path.relative_to(folder))}
    # The droplets of a multiplexed run lie apart from its samples' cells, under 'multi'.
    matrices = [
        path
        for path in matrices
        if not is_unfiltered(path.relative_to(folder))
        or not (run_of(path) in cells or (cells and "multi" in path.parts))
    ]
    packed = {path.with_suffix("") for path in matrices if path.suffix == ".h5"}
    return [path for path in matrices if path.parent not in packed]


def _files(folder: Path, depth: int) -> list[Path]:
    try:
        entries = sorted(
            p for p in folder.iterdir() if not p.name.startswith(".") and not _BESIDE_THE_POINT.fullmatch(p.name)
        )
    except OSError as error:
        raise InputError(f"{folder} cannot be read: {error.strerror}.") from error
    files = []
    for entry in entries:
        files += [entry] if entry.is_file() else _files(entry, depth - 1) if depth > 1 and entry.is_dir() else []
        if len(files) > _MOST_FILES:
            raise InputError(f"{folder} holds over {_MOST_FILES:,} files, past the limit. Name a folder inside it.")
    return files


def _kind(path: Path) -> str | None:
    head = read_head(path)
    if gdc.SHEET_SIGN.match(head) or cdf.SIGN.match(head):
        return "companion"
    kind = next((known.name for known in FORMATS if known.is_found_at(path, head)), None)
    if kind is None and _NAMED_LIKE_A_SAMPLE.search(path.name) and not is_htseq(head):
        raise InputError(
            f"{path} is named like a sample's file, but is empty or holds something else. Download it again."
        )
    return kind
