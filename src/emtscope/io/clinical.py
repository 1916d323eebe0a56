"""Clinical tables in any of their formats."""

from pathlib import Path

import pandas as pd

from emtscope.io.series_matrix import is_series_matrix, read_series_samples
from emtscope.io.source import read_text
from emtscope.io.table import read_table


def read_clinical_table(path: Path) -> pd.DataFrame:
    """Give a row a patient or sample, every cell as text or None."""
    text = read_text(path)
    if is_series_matrix(text):
        return read_series_samples(text).rename_axis("geo_accession").reset_index().rename_axis("row")
    return read_table(text)
