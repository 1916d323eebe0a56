"""Find the expression files in a folder."""

import re
from pathlib import Path

from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.io.expression.affymetrix import cdf, cel
from emtscope.io.expression.per_sample import gdc, rsem, salmon, star
from emtscope.io.expression.per_sample.htseq import is_htseq
from emtscope.io.expression.single_cell.tenx import MATRIX_FILE, is_tenx_h5, is_unfiltered, run_of
from emtscope.io.expression.table import featurecounts
from emtscope.tables.source import read_head

_MOST_FILES = 100_000
_DEPTH, _DEPTH_OF_RUNS = 3, 7
_SIGNS = {
    "GDC": gdc.SIGN,
    "salmon": salmon.SIGN,
    "kallisto": salmon.KALLISTO_SIGN,
    "RSEM": rsem.SIGN,
    "featureCounts": featurecounts.SIGN,
    "STAR": star.SIGN,
    "CEL": cel.SIGN,
}
_CBIOPORTAL = re.compile(r"data_(mrna|expression|rna_seq)(?!.*(zscore|normal)).*", re.IGNORECASE)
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
    if found.keys() <= {"10x", "companion"} and (runs := list(filter(_is_tenx, _files(folder, _DEPTH_OF_RUNS)))):
        found["10x"] = runs
    companions = found.pop("companion", [])
    if "RSEM" in found:
        found["RSEM"] = [path for path in found["RSEM"] if ".isoforms." not in path.name] or found["RSEM"]
    if "10x" in found:
        found["10x"] = _one_for_each_run(folder, found["10x"])
    if len(found) > 1 or len(found.get("cBioPortal", [])) > 1:
        examples = listing(f"{kind} ({listing((path.name for path in paths), 2)})" for kind, paths in found.items())
        raise InputError(f"{folder} holds several kinds of expression data: {examples}. Name the files that you mean.")
    if not found:
        held = listing(path.name for path in files) or "nothing"
        raise InputError(
            f"{folder} holds no GDC, HTSeq, featureCounts, salmon, kallisto, RSEM, CEL, 10x or cBioPortal files, but "
            f"{held}. Name the file that you mean."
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


def _is_tenx(path: Path) -> bool:
    if path.suffix != ".h5":
        return MATRIX_FILE.fullmatch(path.name) is not None
    import h5py

    try:
        with h5py.File(path, "r") as file:
            return is_tenx_h5(file)
    except OSError:
        # Reading it will name the damage, which must not just cost a run.
        return "bc_matri" in path.name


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
    if _is_tenx(path):
        return "10x"
    if _CBIOPORTAL.fullmatch(path.name):
        return "cBioPortal"
    head = read_head(path)
    if gdc.SHEET_SIGN.match(head) or cdf.SIGN.match(head):
        return "companion"
    if kind := next((kind for kind, sign in _SIGNS.items() if sign.match(head)), None):
        return kind
    if re.search(r"(?i)star_gene_counts|quant\.sf|genes\.results|htseq|\.cel(\.gz)?$", path.name) and not is_htseq(
        head
    ):
        raise InputError(
            f"{path} is named like a sample's file, but is empty or holds something else. Download it again."
        )
    # With further columns, it could as well be a list of genes with their chromosomes or lengths.
    plain = len(re.split(rb"[\t,; ]", head.partition(b"\n")[0].strip())) < 3 or re.search("(?i)htseq|count", path.name)
    return "HTSeq" if plain and is_htseq(head) and head.count(b"\n") > 2 else None
