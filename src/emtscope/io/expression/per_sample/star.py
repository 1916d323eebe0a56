"""STAR's ReadsPerGene.out.tab: no header, and a column of counts for each way of reading the strands."""

import re
from dataclasses import replace

from emtscope.io.expression.matrix import Matrix, Request, named
from emtscope.io.expression.per_sample.one_sample import one_sample, read_columns
from emtscope.tables.source import Text

SIGN = re.compile(rb"\W*N_unmapped(?:[^\w\n]+\d+){3}[^\w\n]*\n")


def read_star(text: Text, _request: Request) -> Matrix:
    """Read the unstranded counts, which every library has."""
    # The first line counts no gene, and becomes the header.
    names = iter((b"unstranded", b"first", b"second"))
    headed = replace(text, data=re.sub(rb"\d+", lambda _: next(names), text.data, count=3))
    labels, (values,) = read_columns(headed, ["N_unmapped"], ["unstranded"])
    return one_sample(text, "STAR counts", values, named(labels.iloc[:, 0], "feature"), "counts")
