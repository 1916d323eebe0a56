"""Score a table of 20,000 genes by 1,000 samples, against a process that only reads it with pandas.read_csv."""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from measure import EMTSCOPE, measure

GENES, SAMPLES = 20_000, 1_000
MAIN = "Counts"


def write_tables(folder: Path) -> dict[str, Path]:
    import numpy as np
    import pandas as pd

    import emtscope
    from emtscope.genes.tables import approved
    from emtscope.tables.tsv import write_tsv

    counts, _ = emtscope.simulate_cohort(SAMPLES, 0)
    others = sorted(set(approved().values()) - set(counts.index))[: GENES - len(counts)]
    counts = pd.concat([counts, counts.sample(len(others), random_state=0).set_axis(others)]).rename_axis("gene")
    logged = np.log2(counts / counts.sum() * 1e6 + 1)
    tables = {
        "Counts, 100 samples.tsv": counts.iloc[:, :100],
        f"{MAIN}.tsv": counts,
        "Counts, samples in rows.tsv": counts.T.rename_axis("sample"),
        "log2 CPM, 3 decimals.tsv": logged.round(3),
        "log2 CPM, all digits.tsv": logged,
    }
    for name, table in tables.items():
        write_tsv(table.reset_index(), folder / name)
    return {Path(name).stem: folder / name for name in tables}


def main() -> None:
    rows, costs_of = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        # A child's peak memory starts from its parent's, so the parent stays small.
        with ProcessPoolExecutor(1) as writer:
            tables = writer.submit(write_tables, Path(scratch)).result()
        for name, path in tables.items():
            peer = [
                sys.executable,
                "-c",
                "import sys, pandas; pandas.read_csv(sys.argv[1], sep='\\t', index_col=0)",
                path,
            ]
            costs = measure(
                {"peer": peer, "ours": [*EMTSCOPE, "score", path, "--no-report", "-o", f"{scratch}/out"]}, 3
            )
            theirs, ours = costs["peer"].seconds, costs["ours"]
            costs_of[name] = ours.seconds / theirs, ours.megabytes
            rows.append(
                f"| {name} | {path.stat().st_size / 1e6:.0f} | {theirs:.2f} | {ours.seconds:.2f} | "
                f"{ours.seconds / theirs:.2f} | {ours.megabytes:.0f} |"
            )
    ratio, megabytes = costs_of[MAIN]
    print(f"""# Scoring a table

| Claim | Result |
|---|---|
| Time to score {SAMPLES:,} samples of counts, over that of only reading their table | {ratio:.1f} times |
| Peak memory for them | {megabytes:.0f} MB |

Each table has {GENES:,} simulated genes, and {SAMPLES:,} samples unless it says otherwise.
`emtscope score --no-report` and a process that only reads the table with `pandas.read_csv` are run in turn. Times are
the median wall time of three runs, with start-up.

| Table | MB on disk | read_csv, s | emtscope, s | Ratio | Peak MB |
|---|---|---|---|---|---|""")
    print(*rows, sep="\n")


if __name__ == "__main__":
    main()
