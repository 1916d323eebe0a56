"""Tables with a row for each gene and sample, which are turned into a column a sample."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from emtscope.core import limits
from emtscope.core.errors import InputError
from emtscope.core.wording import listing
from emtscope.tables.cell_text import mostly_numeric, name_key
from emtscope.tables.grid import Grid
from emtscope.tables.table import make_unique, value

# The share of all pairs of gene and sample that must have a row.
_FULL_ENOUGH = 0.6
_CYCLES = re.compile(r"c[tqp](mean|value)?")


def repeats_genes(genes: pd.Series) -> bool:
    """Tell whether a column names each gene about twice or more."""
    return genes.nunique() <= 0.6 * len(genes)


def split_long(source: str, grid: Grid, genes: str) -> tuple[Grid, np.ndarray, pd.DataFrame] | None:
    """Find the samples of a long table; None if the rows of a gene are its probes, transcripts or the like.

    Gives the table with only the genes' own columns and the values, each row's sample, and a table of the samples.
    """
    if len(grid.names) > 1 and _has_own_identifiers(grid.labels):
        return None
    gene, names = pd.factorize(grid.labels[genes])
    numbers = dict(zip(make_unique([*grid.labels, *grid.names])[grid.labels.shape[1] :], grid.values, strict=True))
    columns = {
        name: pd.factorize(cells, use_na_sentinel=False)[0] for name, cells in {**grid.labels, **numbers}.items()
    }
    sample, keys = np.zeros(len(gene), dtype=int), list[str]()
    # Finer columns first, and text before numbers. Each must tell more rows apart, and leave few pairs without a row.
    numeric = {name: name in numbers or mostly_numeric(grid.labels[name][:50]) for name in columns}
    for name in sorted(columns, key=lambda name: (numeric[name], -columns[name].max())):
        if (columns[name].max() + 1) * len(names) * _FULL_ENOUGH > len(gene) or _follows(columns[name], gene):
            continue
        finer = _combined(sample, columns[name])
        pairs = _combined(finer, gene).max() + 1
        full = _FULL_ENOUGH if name not in numbers else 0.95
        if pairs >= full * (finer.max() + 1) * len(names) and pairs > 1.2 * (_combined(sample, gene).max() + 1):
            sample, keys = finer, [*keys, name]
    if not keys:
        _refuse_samples_without_columns(source, grid, gene, columns)
        return None
    about = [name for name in columns if _follows(columns[name], sample) and (name not in numbers or len(numbers) > 1)]
    first = np.unique(sample, return_index=True)[1]
    samples = pd.DataFrame(
        {
            name: _as_text(numbers[name][first]) if name in numbers else grid.labels[name].to_numpy()[first]
            for name in about
        },
        dtype=object,
    )
    samples.index = pd.Index([" ".join(row) for row in samples[[key for key in keys if key in about]].to_numpy()])
    measured = np.array([name not in about for name in numbers])
    labels = grid.labels[[name for name in grid.labels if name == genes or _follows(columns[name], gene)]]
    samples = samples.drop(columns=keys if len(keys) == 1 else [], errors="ignore")
    samples = samples.drop(columns=list(labels), errors="ignore").map(value)
    return replace(grid.columns(measured), labels=labels), sample, samples


def widened(source: str, grid: Grid, genes: str, sample: np.ndarray, samples: pd.DataFrame) -> Grid:
    """Give a column a sample. A pair without a row is missing, and a gene's second row for a sample is a second row."""
    if len(grid.names) != 1:
        raise InputError(
            f"{source} has a row for each gene and sample ({listing(samples.index, 3)}), so it needs one column of "
            f"values, but has {listing(grid.names) or 'none'}. Keep one, or give each sample a column of its own."
        )
    gene = pd.factorize(grid.labels[genes])[0]
    again = pd.Series(gene).groupby(_combined(sample, gene)).cumcount().to_numpy()
    if (again > 0).mean() > 0.3 and not _CYCLES.fullmatch(name_key(grid.names[0])):
        twice = int(np.argmax(again))
        raise InputError(
            f"{source} has several rows for one gene in one sample, such as {grid.labels[genes].iloc[twice]} in "
            f"{samples.index[sample[twice]]}. Add a column that tells them apart, or keep one row for each."
        )
    row = _combined(gene, again)
    limits.check_size(source, len(samples) * (int(row.max()) + 1), limits.DENSE_VALUES, "values")
    values = np.full((len(samples), row.max() + 1), np.nan)
    values[sample, row] = grid.values[0]
    labels = grid.labels.iloc[np.unique(row, return_index=True)[1]].reset_index(drop=True)
    return Grid(labels, samples.index.tolist(), values, samples.reset_index(drop=True))


def _refuse_samples_without_columns(source: str, grid: Grid, gene: np.ndarray, columns: dict[str, np.ndarray]) -> None:
    """Stop where a gene's rows are samples all the same, and summing them would make one sample of many."""
    genes = int(gene.max()) + 1
    if _has_own_identifiers(grid.labels):
        return
    if genes > 1 and len(gene) % genes == 0 and (gene.reshape(-1, genes) == np.arange(genes)).all():
        raise InputError(
            f"{source} lists its genes {len(gene) // genes:,} times over, as files joined end to end do. Give the "
            "files themselves, or add a column that names each row's sample."
        )
    for name in grid.labels if len(grid.names) == 1 else ():
        if not _follows(columns[name], gene) and _combined(columns[name], gene).max() + 1 > 0.9 * len(gene):
            raise InputError(
                f"{source} seems to have a row for each gene and '{name}', but most combinations of them have no row. "
                "Give each sample a column, with 0 where a gene was measured and not found."
            )


def _has_own_identifiers(labels: pd.DataFrame) -> bool:
    """Tell whether a column names each row, as probes and transcripts do; row numbers, wells and p-values do not."""
    return any(
        not re.fullmatch(r"|index|row\w*|well\w*|no?", name_key(name))
        and cells.nunique() > 0.9 * len(cells)
        and not re.match(r"-?\d*[.,]\d", cells.iloc[0])
        for name, cells in labels.items()
    )


def _combined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return pd.factorize(first * (second.max() + 1) + second)[0]


def _follows(column: np.ndarray, key: np.ndarray) -> bool:
    """Tell whether a column has one value for each value of a key."""
    of_key = np.zeros(key.max() + 1, dtype=int)
    of_key[key] = column
    return bool((of_key[key] == column).all())


def _as_text(numbers: np.ndarray) -> list[str]:
    return ["" if np.isnan(number) else f"{number:.15g}" for number in numbers]
