"""featureCounts tables: five columns about the gene, then one for each BAM file."""

import re
from dataclasses import replace

from emtscope.io.expression.matrix import Matrix, Request
from emtscope.io.expression.table.delimited import read_delimited
from emtscope.tables.source import Text

SIGN = re.compile(rb"(?i)\W*program:featurecounts|\W*geneid\W+chr\W+start\W+end\W+strand\W+length")


def read_featurecounts(text: Text, _request: Request) -> Matrix:
    """Keep the lengths. Samples keep their paths as names; a clinical table may name them by the file alone."""
    matrix = replace(read_delimited(text, "genes-in-rows"), format="featureCounts")
    # Without the program's own first line, the values may have been normalised since.
    return replace(matrix, units="counts", scale="linear") if b"#" in text.data[:2] else matrix
