"""What is typical of each gene, as fitted by ``scripts/refit_constants.py``."""

from functools import cache
from importlib.resources import files

import pandas as pd

# The Affymetrix probe sets that the EMT metric was trained on.
PREDICTOR_PROBES = {"CLDN7": "202790_at", "VIM": "201426_s_at", "CDH1": "201131_s_at"}


@cache
def typical() -> pd.DataFrame:
    """Give, by gene, its ``percentile`` of expression in the NCI-60 lines, and ``length_class``.

    The class is 1 or -1 for the steadily expressed genes that are long or short for their expression, else 0.
    """
    return _table("typical.tsv")


@cache
def exon_lengths() -> pd.Series:
    """Give, by gene, the bases that its exons cover in GENCODE 36."""
    return _table("lengths.tsv")["length"]


def _table(name: str) -> pd.DataFrame:
    with (files(__package__) / "data" / name).open("rb") as table:
        return pd.read_csv(table, sep="\t", comment="#", index_col="gene", keep_default_na=False)
