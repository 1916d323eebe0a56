"""STAR's ReadsPerGene.out.tab: no header, and a column of counts for each way of reading the strands."""

import re
from dataclasses import replace

from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.per_sample.one_sample import one_sample, read_columns
from emtscope.tables.source import Text

SIGN = re.compile(rb"N_unmapped(\t\d+){3}\r?\n")


def read_star(text: Text, _request: Request) -> Matrix:
    """Read the unstranded counts, which every library has."""
    headed = replace(text, data=b"gene\tunstranded\tfirst\tsecond\n" + text.data, first_line=0)
    labels, (values,) = read_columns(headed, ["gene"], ["unstranded"])
    return one_sample(text, "STAR counts", values, named(labels["gene"], "feature"), "counts")
