"""Score a sparse .h5ad of up to a million cells, against loading it and running scanpy's score_genes twice.

Needs scanpy, 5 GB of disk and, for scanpy's side, about 16 GB of memory.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import EMTSCOPE, measure

SIZES = (100_000, 1_000_000)
GENES, MOLECULES = 20_000, 800
PEER = """
import sys, scanpy
from emtscope.genes.signatures import TUMOUR_EPITHELIAL, TUMOUR_MESENCHYMAL
data = scanpy.read_h5ad(sys.argv[1])
for name, genes in (("epithelial", TUMOUR_EPITHELIAL), ("mesenchymal", TUMOUR_MESENCHYMAL)):
    scanpy.tl.score_genes(data, [gene.symbol for gene in genes if gene.symbol in data.var_names], score_name=name)
"""


def write_cells(path: Path, cells: int) -> int:
    """Write log-normalised simulated cells, and give how many values are stored."""
    import anndata
    import numpy as np
    import pandas as pd
    from scipy import sparse

    import emtscope
    from emtscope.genes.tables import approved

    counts, _ = emtscope.simulate_cohort(50, 0)
    others = sorted(set(approved().values()) - set(counts.index))[: GENES - len(counts)]
    share = (counts / counts.sum()).reindex([*counts.index, *others], fill_value=0)
    rng = np.random.default_rng(0)
    block = sparse.vstack([sparse.csr_matrix(rng.multinomial(MOLECULES, p, 200)) for _, p in share.items()])
    block = (block * (1e4 / MOLECULES)).log1p().astype("float32")
    values = sparse.vstack([block] * (cells // block.shape[0]), format="csr")
    names = pd.DataFrame(index=[f"cell{i}" for i in range(cells)])
    anndata.AnnData(values, names, pd.DataFrame(index=share.index)).write_h5ad(path)
    return values.nnz


def main() -> None:
    print(
        "# Scoring single cells\n\nWall time of `score --no-report` on a sparse `.h5ad` of simulated cells, against "
        "loading it with scanpy and calling `score_genes` for the two KS tumour lists.\n"
    )
    print(
        "| Cells | Stored values | scanpy, s | scanpy, MB | emtscope, s | emtscope, MB | Ratio |",
        "|---" * 7 + "|",
        sep="\n",
    )
    for cells in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "cells.h5ad")
            with ProcessPoolExecutor(1) as writer:
                stored = writer.submit(write_cells, path, cells).result()
            ours = [*EMTSCOPE, "score", path, "--no-report", "-o", f"{scratch}/out"]
            peer, own = measure({"peer": [sys.executable, "-c", PEER, path], "ours": ours}, 1).values()
            print(
                f"| {cells:,} | {stored:,} | {peer.seconds:.1f} | {peer.megabytes:,.0f} | {own.seconds:.1f} | "
                f"{own.megabytes:,.0f} | {own.seconds / peer.seconds:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
