"""RSEM's results for the genes or the isoforms of one sample."""

import re

from emtscope.core.choices import StatedUnits
from emtscope.io.expression.matrix import Matrix, named, tidy
from emtscope.io.expression.per_sample.one_sample import choose_units, name_from_file, read_columns
from emtscope.tables.source import Text

SIGN = re.compile(rb"(?is)(?=.*\beffective.length\b)(?=.*\bexpected.count\b)")
_COLUMNS: dict[StatedUnits, str] = {"tpm": "TPM", "counts": "expected_count", "fpkm": "FPKM"}


def read_rsem(text: Text, units: StatedUnits | None) -> Matrix:
    """Read the TPM, or with ``units`` the expected counts or FPKM."""
    units, column = choose_units(text, _COLUMNS, units)
    isoforms = b"isopct" in text.data[:4096].lower()
    wanted = ["transcript_id", "gene_id"] if isoforms else ["gene_id"]
    labels, (values, lengths) = read_columns(text, wanted, [column, "effective_length"])
    features = named(labels.iloc[:, 0], "feature").assign(length=lengths)
    if isoforms:
        features["symbol"] = labels.iloc[:, 1].to_numpy()
    samples = named([name_from_file(text.name)], "sample")
    format_name = "RSEM isoforms" if isoforms else "RSEM"
    return tidy(Matrix(text.name, format_name, values[None], samples, features, units=units, scale="linear"))
