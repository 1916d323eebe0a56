"""A cohort as an AnnData, with which its facts travel, and back."""

from dataclasses import asdict, fields, replace
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from emtscope.clinical.columns import typed
from emtscope.cohort.detect.features import Identified
from emtscope.cohort.detect.prepare import prepare
from emtscope.cohort.model import Cells, Dataset, Facts
from emtscope.cohort.witnesses import are_unchanged, witnesses_of
from emtscope.core.notes import Note
from emtscope.core.options import InputOptions, stated_in
from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.single_cell.h5ad import from_anndata
from emtscope.tables.table import make_unique

if TYPE_CHECKING:
    from anndata import AnnData

_UNS_KEY = "emtscope"
_GENE_COLUMNS = ["gene", "match", "candidates"]


def cohort_of_anndata(data: "AnnData", options: InputOptions, request: Request) -> Dataset:
    """Understand an AnnData, without changing it."""
    matrix = from_anndata(data, request)
    if "witnesses" not in data.uns.get(_UNS_KEY, {}):
        return prepare(matrix, options)
    return _read_before(matrix, data.var, data.uns[_UNS_KEY], options)


def _read_before(matrix: Matrix, var: pd.DataFrame, stored: dict[str, Any], options: InputOptions) -> Dataset:
    """Use what travelled with an AnnData. New options overrule it, and changed values void what it says of values."""
    facts = Facts(**{field.name: stored[field.name] for field in fields(Facts) if field.name in stored})
    stated = {name: value if isinstance(value, str) else bool(value) for name, value in facts.stated.items()}
    earlier = replace(facts, stated=stated)
    notes = tuple(map(Note, stored["note_codes"], stored["notes"], stored["note_levels"]))
    assert matrix.tiles is not None
    if not (unchanged := are_unchanged(stored["witnesses"], matrix.tiles, matrix.samples.index, matrix.features.index)):
        stated = {name: value for name, value in stated.items() if name not in ("units", "scale")}
        said = "The values are no longer those that were read, so their scale and units were detected again."
        notes += (Note("values-changed", said),)
    new = {name for name, value in stated_in(options).items() if stated.get(name) != value}
    options = cast("InputOptions", options | stated | stated_in(options))
    matrix = replace(
        matrix,
        source=facts.source,
        format=facts.format,
        orientation=facts.orientation,
        platform=facts.platform,
        rows=facts.identifiers,
        notes=notes + matrix.notes,
        files=tuple(facts.files),  # type: ignore[arg-type]
    )
    identified = None
    has_genes = set(_GENE_COLUMNS) <= set(var) and matrix.features.index.equals(var.index)
    if has_genes and new.isdisjoint(("platform", "species", "keep_ids")):
        features = var.astype(dict.fromkeys(_GENE_COLUMNS, object))
        lengths = "gene_lengths" not in new and "length" in features
        identified = Identified(
            features, stored["identifiers"], stored["species"], features["gene"].to_numpy(), lengths
        )
    return prepare(matrix, options, identified, earlier if unchanged else None)


def to_anndata(cohort: Dataset) -> "AnnData":
    """Give samples by features, with clinical columns in ``obs``, genes in ``var`` and the conclusions in ``uns``."""
    from anndata import AnnData
    from scipy import sparse

    if isinstance(cohort, Cells):
        stack = sparse.hstack if cohort.tiles.by_columns else sparse.vstack
        values = sparse.csr_matrix(stack([tile.block for tile in cohort.tiles]))[cohort.rows]
    else:
        values = cohort.values
    features = cohort.features.set_axis(pd.Index(make_unique(cohort.features.index.tolist()), name="feature"))
    facts: dict[str, Any] = asdict(cohort.facts) | {
        # An .h5ad file holds only plain text.
        "notes": [note.text for note in cohort.facts.notes],
        "note_codes": [note.code for note in cohort.facts.notes],
        "note_levels": [note.level for note in cohort.facts.notes],
        "files": list(cohort.facts.files),
    }
    facts["witnesses"] = witnesses_of(values, cohort.samples.index, features.index)
    maps = cohort.embeddings if isinstance(cohort, Cells) else {}
    obsm: dict[str, Any] = {name if name == "spatial" else f"X_{name}": points for name, points in maps.items()}
    return AnnData(values, obs=typed(cohort.samples).rename_axis(None), var=features, obsm=obsm, uns={_UNS_KEY: facts})
