"""edgeR's quasi-likelihood F-test, by way of edgepython. That package is GPL, so it is optional."""

from importlib.util import find_spec

import numpy as np

from emtscope.contrast.design import Design
from emtscope.core.progress import advance


def installed() -> bool:
    """Tell whether the extra is there."""
    return find_spec("edgepython") is not None


def quasi_likelihood(
    counts: np.ndarray, factors: np.ndarray, design: Design
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Give each gene's log2 fold change, the signed root of F, and p, with the defaults of edgeR 3.40."""
    import edgepython

    advance("Fitting edgeR's model", 0, None)
    matrix = np.column_stack([np.eye(design.blocks.max() + 1)[design.blocks], design.predictors])
    # The test uses only the trend of the dispersions.
    data = edgepython.estimate_disp(
        edgepython.make_dgelist(counts, norm_factors=factors), matrix, tagwise=False, legacy_span=True
    )
    table = edgepython.glm_ql_ftest(edgepython.glm_ql_fit(data, matrix, legacy=True))["table"]
    change, f, p = (table[name].to_numpy() for name in ("logFC", "F", "PValue"))
    return change, np.sign(change) * np.sqrt(np.maximum(f, 0)), p
