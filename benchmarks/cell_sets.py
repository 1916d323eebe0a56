"""Gene sets in single cells, against pyucell, rustscenic and decoupler.

The peers run in the Python that EMTSCOPE_CELL_PEERS names, or else in this one.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import emtscope
from emtscope.genes.tables import approved

CELLS, GENES, MOLECULES, SETS, REPEATS = 20_000, 25_000, 8000, 50, 3
OURS = {"ucell": "UCell", "aucell": "AUCell", "seen": "Genes seen", "nnpca": "nnPCA"}
PEERS = {
    "pyucell": ("UCell", "pyucell.compute_ucell_scores(cells, sets, n_jobs=1)", 1),
    "rustscenic": ("AUCell", "rustscenic.aucell.score(cells, list(sets.items()))", REPEATS),
    "decoupler": ("AUCell", "decoupler.mt.aucell(cells, pairs)", 1),
}
PEER = """
import importlib.metadata, json, sys, time, warnings, anndata, pandas, {peer}
warnings.simplefilter("ignore")
whole, sets = anndata.read_h5ad(sys.argv[1]), json.load(open(sys.argv[2]))
pairs = pandas.DataFrame([(name, gene) for name in sets for gene in sets[name]], columns=["source", "target"])
seconds = []
for cells in [whole[:200].copy()] + [whole] * {repeats}:
    start = time.process_time()
    {call}
    seconds.append(time.process_time() - start)
print(importlib.metadata.version("{peer}"), min(seconds[1:]))
"""


def simulated() -> tuple[anndata.AnnData, dict[str, list[str]]]:
    """Give counts of 2,000 different cells, repeated, and sets of their expressed genes."""
    counts, _ = emtscope.simulate_cohort(50, 0)
    others = sorted(set(approved().values()) - set(counts.index))[: GENES - len(counts)]
    share, rng = (counts / counts.sum()).reindex([*counts.index, *others], fill_value=0), np.random.default_rng(0)
    share = share.sort_index()
    block = sparse.vstack([sparse.csr_matrix(rng.multinomial(MOLECULES, p, 40)) for _, p in share.items()])
    values = sparse.vstack([block.astype("float32")] * (CELLS // block.shape[0]), format="csr")
    names = pd.DataFrame(index=[f"cell{i}" for i in range(CELLS)])
    sets = {f"set {i}": list(rng.choice(counts.index, rng.integers(90, 201), replace=False)) for i in range(SETS)}
    return anndata.AnnData(values, names, pd.DataFrame(index=share.index)), sets


def ours(cells: anndata.AnnData, sets: dict[str, list[str]], method: str) -> float:
    seconds = []
    for data in [cells[:200].copy()] + [cells] * (1 if method == "nnpca" else REPEATS):
        start = time.process_time()
        table = emtscope.score_pathways(data, sets, method=method, threads=1).table
        seconds.append(time.process_time() - start)
        assert table.notna().all(axis=None)
    return min(seconds[1:])


def theirs(peer: str, folder: Path) -> tuple[str, float] | None:
    python, (_, call, repeats) = os.environ.get("EMTSCOPE_CELL_PEERS", sys.executable), PEERS[peer]
    if subprocess.run([python, "-c", f"import importlib.util as u; exit(not u.find_spec('{peer}'))"]).returncode:
        return None
    one_thread = dict.fromkeys(("NUMBA_NUM_THREADS", "RAYON_NUM_THREADS", "OMP_NUM_THREADS"), "1")
    line = [python, "-c", PEER.format(peer=peer, call=call, repeats=repeats), folder / "cells.h5ad", folder / "sets"]
    printed = subprocess.run(line, env=os.environ | one_thread, check=True, stdout=subprocess.PIPE, text=True).stdout
    version, seconds = printed.split()[-2:]
    return f"{peer} {version}", float(seconds)


def main() -> None:
    cells, sets = simulated()
    own = {name: ours(cells, sets, method) for method, name in OURS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        cells.write_h5ad(Path(scratch, "cells.h5ad"))
        Path(scratch, "sets").write_text(json.dumps(sets))
        peers = {peer: theirs(peer, Path(scratch)) for peer in PEERS}
    both = own["UCell"] + own["AUCell"]
    print("# Gene sets in single cells\n\n| Claim | Result |\n|---|---|")
    for peer, measured in peers.items():
        result = f"{measured[1] / both:.1f} times" if measured else "not measured"
        print(f"| UCell and AUCell together are faster than {PEERS[peer][0]} alone in {peer} | {result} |")
    print(
        f"\nCPU time on one thread from an AnnData in memory to the scores of {SETS} sets, once imports and "
        f"compilation are done; the quick ones are the best of {REPEATS} runs. It holds {CELLS:,} simulated cells by "
        f"{GENES:,} genes, with {cells.X.nnz / 1e6:.0f} million counts stored. Each of emtscope's times is a whole "
        'call of `score_pathways`, with its checks and its matching of genes, and "together" is the sum of two calls.\n'
    )
    print("| Method | Program | CPU, s |\n|---|---|---|")
    rows = [(name, "emtscope", seconds) for name, seconds in own.items()]
    for name, program, seconds in rows + [(PEERS[peer][0], *measured) for peer, measured in peers.items() if measured]:
        print(f"| {name} | {program} | {seconds:.2f} |")


if __name__ == "__main__":
    main()
