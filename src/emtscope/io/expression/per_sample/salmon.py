"""salmon's quant.sf and kallisto's abundance.tsv: transcripts of one sample, in a folder named after it."""

import re
from dataclasses import replace

from emtscope.core.choices import StatedUnits
from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.per_sample.one_sample import choose_units, one_sample, read_columns
from emtscope.tables.source import Text

SIGN = re.compile(rb"(?is)(?=.*\beffective.?length\b)(?=.*\bnum.?reads\b)")
KALLISTO_SIGN = re.compile(rb"(?is)(?=.*\btarget.id\b)(?=.*\beff.length\b)(?=.*\best.counts\b)")


def read_salmon(text: Text, request: Request) -> Matrix:
    """Read the TPM, or on request the estimated counts."""
    return _read(text, request.units, "salmon", name="Name", length="EffectiveLength", counts="NumReads")


def read_kallisto(text: Text, request: Request) -> Matrix:
    """Read the TPM, or on request the estimated counts."""
    return _read(text, request.units, "kallisto", name="target_id", length="eff_length", counts="est_counts")


def _read(text: Text, units: StatedUnits | None, program: str, *, name: str, length: str, counts: str) -> Matrix:
    units, column = choose_units(text, {"tpm": "TPM", "counts": counts}, units)
    labels, (values, lengths) = read_columns(text, [name], [column, length])
    # An index built from GENCODE's own FASTA names each row 'transcript|gene|...'.
    parts = [name.split("|") for name in labels.iloc[:, 0]]
    features = named([fields[0] for fields in parts], "feature").assign(length=lengths)
    if any(len(fields) > 1 for fields in parts):
        features["symbol"] = ["".join(fields[1:2]) for fields in parts]
    return replace(one_sample(text, program, values, features, units), rows="transcript")
