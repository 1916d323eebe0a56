"""The centroids of the CMS single-sample predictor: CMSclassifier's R file, or a table of the same."""

import re
import warnings
from pathlib import Path

import pandas as pd

from emtscope.core.errors import InputError
from emtscope.core.spelling import option
from emtscope.io.clinical import read_clinical_table
from emtscope.io.download import fetch_from_github
from emtscope.tables.source import read_bytes, read_head

_ADDRESS = "Sage-Bionetworks/CMSclassifier/ba02ec5c88194e34c2a2b6a0c81bc07c36c8e9fa/data/centroids.RData"
_SHA256 = "b03b9663cbf23a989aed822c75a8fe26915b629f26c7d57a33fb90fe4ef50fb3"
# R compresses with gzip, which is undone by now, or with bzip2 or xz.
_R_DATA = re.compile(rb"RD[XA]\d\n|BZh\d|\xfd7zXZ")


def published_centroids() -> Path:
    """Give the published file, which is downloaded once."""
    return fetch_from_github(_ADDRESS, _SHA256, by_hand=f"give it with {option('centroids')}")


def read_centroids(path: Path) -> pd.DataFrame:
    """Give a row a gene, with its identifier among the columns."""
    if not _R_DATA.match(read_head(path)):
        return read_clinical_table(path)
    import rdata

    raw = read_bytes(path)
    try:
        with warnings.catch_warnings(action="ignore"):
            objects = rdata.conversion.convert(rdata.parser.parse_data(raw, extension=".rda"))
        (table,) = (held for held in objects.values() if isinstance(held, pd.DataFrame))
    # The library has no error of its own for a damaged file.
    except Exception as error:
        raise InputError(
            f"{path} is not an R file of one data frame. Give CMSclassifier's centroids.RData, or leave out "
            f"{option('centroids')}."
        ) from error
    return table.rename(columns=str).reset_index(names="row_name")
