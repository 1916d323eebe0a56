"""Score a sparse .h5ad of up to a million cells, against release 0.2.0 and against scanpy's score_genes.

Needs 10 GB of disk and, for scanpy's side, about 12 GB of memory. EMTSCOPE_RELEASED names a checkout of release 0.2.0,
and EMTSCOPE_CELL_PEERS a Python that has scanpy, if this one has not.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import EMTSCOPE, Cost, measure, run_once

from emtscope.cells.panel import EPITHELIAL, MESENCHYMAL

SIZES = (100_000, 1_000_000)
GENES, MOLECULES, CELLS_A_SAMPLE = 20_000, 1600, 5000
SCANPY = """
import sys, scanpy
data = scanpy.read_h5ad(sys.argv[1])
for name, genes in zip(("epithelial", "mesenchymal"), sys.argv[2:]):
    scanpy.tl.score_genes(data, genes.split(), score_name=name)
"""
CALLS, WHOLE, PAGE = "Axes and calls", "With doublets", "With doublets and the report"
RELEASED, PEER = "Release 0.2.0: 76GS and KS", "scanpy: `score_genes` twice"


def write_cells(path: Path, cells: int) -> int:
    """Write log-normalised simulated cells, and give how many values are stored."""
    import anndata
    import numpy as np
    import pandas as pd
    from scipy import sparse

    import emtscope
    from emtscope.genes.tables import protein_coding

    few = emtscope.simulate_cells(CELLS_A_SAMPLE, shares={"all": (0.45, 0.2, 0.35)}, depth=MOLECULES)
    genes = few.var_names.append(pd.Index(sorted(set(protein_coding()) - set(few.var_names))))[:GENES]
    block = sparse.csr_matrix(few.X.multiply(1e4 / few.X.sum(axis=1)), dtype="float32").log1p()
    block.resize(CELLS_A_SAMPLE, len(genes))
    samples = cells // CELLS_A_SAMPLE
    values = sparse.vstack([block] * samples, format="csr")
    obs = pd.DataFrame({"sample": pd.Categorical(np.random.default_rng(0).integers(samples, size=cells).astype(str))})
    umap = {"X_umap": np.tile(few.obsm["X_umap"], (samples, 1))}
    anndata.AnnData(values, obs.rename(index="cell{}".format), pd.DataFrame(index=genes), obsm=umap).write_h5ad(path)
    return values.nnz


def commands(path: Path) -> dict[str, list[object]]:
    score = [*EMTSCOPE, "score", path, "-o"]
    found = {
        CALLS: [*score, path.with_name("calls"), "--no-report", "--no-doublets"],
        WHOLE: [*score, path.with_name("whole"), "--no-report"],
        PAGE: [*score, path.with_name("page")],
    }
    if released := os.environ.get("EMTSCOPE_RELEASED"):
        found[RELEASED] = ["env", f"PYTHONPATH={released}/src", *score, path.with_name("released"), "--no-report"]
    python = os.environ.get("EMTSCOPE_CELL_PEERS", sys.executable)
    if not subprocess.run(
        [python, "-c", "import importlib.util as u; assert u.find_spec('scanpy')"], capture_output=True
    ).returncode:
        lists = (" ".join(gene.symbol for gene in genes) for genes in (EPITHELIAL, MESENCHYMAL))
        found[PEER] = [python, "-c", SCANPY, path, *lists]
    return found


def measured(cells: int) -> tuple[dict[str, Cost], int, float]:
    """Give each command's cost, the number of stored values, and the page's megabytes."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "cells.h5ad")
        with ProcessPoolExecutor(1) as writer:
            stored = writer.submit(write_cells, path, cells).result()
        runs = commands(path)
        costs = {name: run_once(command) for name, command in runs.items() if name not in (CALLS, RELEASED)}
        # These two are close, and single runs differ by more than they do.
        costs = measure({name: runs[name] for name in (CALLS, RELEASED) if name in runs}, 3, warm=False) | costs
        return costs, stored, Path(scratch, "page", "report.html").stat().st_size / 1e6


def main() -> None:
    # Compiles the kernels.
    measured(CELLS_A_SAMPLE)
    runs = {cells: measured(cells) for cells in SIZES}
    (small, *_), (large, stored, page) = runs.values()

    def ratio(ours: str, peer: str) -> str:
        return f"{large[ours].cpu / large[peer].cpu:.2f}" if peer in large else "not measured"

    print(f"""# Scoring single cells

| Claim | Result |
|---|---|
| Time for axes and calls of a million cells, over that for 76GS and KS in release 0.2.0 | {ratio(CALLS, RELEASED)} |
| The same, over the time that scanpy takes to load the cells and score two lists | {ratio(CALLS, PEER)} |
| Memory for a million cells with doublets and verdicts, GB | {large[WHOLE].megabytes / 1000:.1f} |
| Time with doublets and verdicts for ten times the cells, as a multiple | {large[WHOLE].cpu / small[WHOLE].cpu:.1f} |
| Size of the report on a million cells, MB | {page:.1f} |

Each row below is one whole process on a sparse `.h5ad` of simulated, log-normalised cells; a million of them have
{stored:,} stored values. A sample has about {CELLS_A_SAMPLE:,} cells. This is the hardest case for the doublet flag:
every sample holds E, hybrid and M cells, and the samples' cells are shuffled. All runs of `emtscope score` give
the verdicts; "{CALLS}" is `--no-doublets --no-report`.

| Cells | Run | CPU, s | Memory, MB |
|---|---|---|---|""")
    for cells, (costs, *_) in runs.items():
        for name, cost in costs.items():
            print(f"| {cells:,} | {name} | {cost.cpu:.1f} | {cost.megabytes:,.0f} |")


if __name__ == "__main__":
    main()
