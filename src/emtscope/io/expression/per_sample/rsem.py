"""RSEM's results for the genes or the isoforms of one sample."""

import re
from dataclasses import replace

from emtscope.core.choices import StatedUnits
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.per_sample.one_sample import choose_units, one_sample, read_columns
from emtscope.tables.source import Text

SIGN = re.compile(rb"(?is)(?=.*\beffective.length\b)(?=.*\bexpected.count\b)")
_COLUMNS: dict[StatedUnits, str] = {"tpm": "TPM", "counts": "expected_count", "fpkm": "FPKM"}


def read_rsem(text: Text, request: Request) -> Matrix:
    """Read the TPM, or on request the expected counts or FPKM."""
    units, column = choose_units(text, _COLUMNS, request.units)
    isoforms = b"isopct" in text.data[:4096].lower()
    wanted = ["transcript_id", "gene_id"] if isoforms else ["gene_id"]
    labels, (values, lengths) = read_columns(text, wanted, [column, "effective_length"])
    features = named(labels.iloc[:, 0], "feature").assign(length=lengths)
    if not isoforms:
        return one_sample(text, "RSEM", values, features, units)
    features["symbol"] = labels.iloc[:, 1].to_numpy()
    return replace(one_sample(text, "RSEM isoforms", values, features, units), rows="transcript")
