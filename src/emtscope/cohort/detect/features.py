"""Find the human gene behind each feature."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from emtscope.core.choices import Species
from emtscope.core.errors import InputError
from emtscope.core.notes import Note
from emtscope.core.wording import count, listing
from emtscope.genes.identifiers import Kind, kind_of, species_of
from emtscope.genes.reference import PREDICTOR_PROBES
from emtscope.genes.resolve import RENAMED, resolve
from emtscope.io.platform import single_gene

_VERSION = r"(?<=\d{6})\.\d+$"


@dataclass(frozen=True)
class Identified:
    """Features with their ``gene``, ``match`` and ``candidates``, and what kind of names they had."""

    features: pd.DataFrame
    kind: Kind
    species: Species
    owners: np.ndarray
    """Each feature's gene as its annotation wrote it."""
    lengths_given: bool = False
    """Whether the features already have the lengths that the options name."""


def identify(
    features: pd.DataFrame, kind: Kind, *, platform: pd.Series | None, species: Species | None, keep_ids: bool
) -> Identified:
    """Resolve the identifiers, then any further identifier columns for the rows that are still unknown."""
    ids = features.index.tolist()
    columns = [ids] if kind not in ("probe", "transcript") else []
    if platform is not None and ids:
        mapped = _looked_up(features.index.str.upper(), platform, kind)
        # Different chips share their control probes.
        shared = mapped.count() / max(1, min(len(ids), len(platform)))
        if shared > 0.1 and (not columns or mapped.notna().mean() > 0.5):
            columns, kind = [mapped.fillna("").tolist()], "transcript" if kind == "transcript" else "probe"
        else:
            raise InputError(
                f"The platform table does not describe this data's rows: it has {listing(platform.index, 3)}; the data "
                f"have {listing(ids, 3)}. Give the table of the right platform, or none if the rows are genes."
            )
    elif "symbol" in features:
        symbols = [single_gene(cell) for cell in features["symbol"]]
        columns = [symbols] if keep_ids else [*columns, symbols]
    if "entrez" in features:
        columns.append(features["entrez"].tolist())

    found = pd.DataFrame({"gene": "", "match": "unknown", "candidates": ""}, index=range(len(ids)), dtype=object)
    for names in columns[: 1 if keep_ids else None]:
        rows = [i for i in np.flatnonzero(found["gene"] == "") if names[i]]
        if keep_ids:
            found.loc[rows, "gene"], found.loc[rows, "match"] = [names[i] for i in rows], "as written"
            continue
        names_kind = kind if names is ids else kind_of([name for name in names if name])
        species = species or species_of(names, names_kind)
        resolved = resolve([names[i] for i in rows], names_kind, species).set_axis(rows)
        better = resolved[resolved["match"] != "unknown"]
        found.iloc[better.index] = better
    if kind == "probe":
        for gene, probe in PREDICTOR_PROBES.items():
            found.iloc[np.flatnonzero(features.index.str.lower() == probe)] = (gene, "approved", "")
    kept = features[[column for column in features if column == "length"]]
    return Identified(
        kept.assign(**{column: found[column].to_numpy() for column in found}),
        kind,
        species or "human",
        np.array(columns[0] if columns else [""] * len(ids), dtype=object),
    )


def _looked_up(keys: pd.Index, platform: pd.Series, kind: Kind) -> pd.Series:
    if kind != "transcript":
        return platform.reindex(keys)
    # Annotations differ in whether they write the transcript's version.
    unversioned = platform.groupby(platform.index.str.replace(_VERSION, "", regex=True)).first()
    return unversioned.reindex(keys.str.replace(_VERSION, "", regex=True))


def gene_summary(features: pd.DataFrame) -> dict[str, int]:
    """Count the features, and those that were matched to a gene, renamed on the way, or ambiguous."""
    return {
        "features": len(features),
        "matched": int((features["gene"] != "").sum()),
        "genes": len(set(features["gene"]) - {""}),
        "renamed": int(features["match"].isin(RENAMED).sum()),
        "ambiguous": int((features["candidates"] != "").sum()),
    }


def gene_notes(features: pd.DataFrame) -> list[Note]:
    """Name the repairs and the doubts."""
    notes = []
    if len(dates := features[features["match"] == "date"]):
        repairs = (f"{name} = {gene}" for name, gene in dates["gene"].items())
        said = f"Repaired {count(len(dates), 'gene name')} that Excel had made dates: {listing(repairs)}."
        notes.append(Note("dates-repaired", said))
    if len(doubts := features[(features["candidates"] != "") & ~features.index.duplicated()]):
        choices = (f"{name} ({genes.replace('|', ' or ')})" for name, genes in doubts["candidates"].items())
        said = (
            f"{count(len(doubts), 'name')} could mean another gene: {listing(choices, 3)}. In genes.tsv, the column "
            "'candidates' marks such names."
        )
        notes.append(Note("ambiguous-genes", said))
    return notes
