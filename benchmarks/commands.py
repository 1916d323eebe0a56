"""Time whole commands with their reports, on the first run and on later ones."""

import os
import sys
import tempfile
from pathlib import Path

from measure import EMTSCOPE, Cost, measure, run_once

DATA = Path(os.environ.get("EMTSCOPE_REFERENCE_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))
COUNTS, PATIENTS = DATA / "colorectal/tcga_coad_counts.tsv.gz", DATA / "colorectal/tcga_coad_samples.tsv"
OUTCOME = ["--time", "pfi_days", "--event", "pfi_event", "--covariates", "age,stage"]
STUDY = "`study` of the colon cohort"
READING = [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1], sep='\\t', index_col=0)", COUNTS]


def commands(demo: Path) -> dict[str, list[object]]:
    colon = [COUNTS, "--clinical", PATIENTS]
    return {
        STUDY: ["study", *colon, *OUTCOME, "--group", "cms_consortium"],
        "`score` of it": ["score", COUNTS],
        "`survival` of its patients": ["survival", PATIENTS, *OUTCOME, "--group", "side"],
        "`compare` of its left and right tumours": ["compare", *colon, "--group", "side", "--where", "tissue=tumour"],
        "`pathways` of it": ["pathways", COUNTS, "--sets", "emt"],
        "`meta` of the demo's three cohorts": ["meta", "--cohorts", demo / "cohorts.tsv"],
        "`mixture` of the demo's cell lines": ["mixture", demo / "cell_lines.tsv"],
        "`atlas place` of the demo's tumours": ["atlas", "place", demo / "counts.tsv", "--atlas", demo],
        "`simulate` of 1,000 models of emt26": ["simulate", "emt26", "--models", 1000],
        "`network` of emt26": ["network", "emt26"],
    }


def first_and_later(command: list[object], scratch: Path) -> tuple[Cost, Cost, Cost]:
    """Give the cost with no compiled code cached, then with it, and that of reading the table in between."""
    with tempfile.TemporaryDirectory() as os.environ["NUMBA_CACHE_DIR"]:
        line = [*EMTSCOPE, *command, "-o", tempfile.mkdtemp(dir=scratch)]
        first = run_once(line)
        later = measure({"ours": line, "reading": READING}, 5 if command[0] == "study" else 1, warm=False)
    return first, later["ours"], later["reading"]


def main() -> None:
    # pip compiles an installed package to bytecode; a checkout gets that from the demo's run.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        run_once([*EMTSCOPE, "demo", "--no-report", "-o", scratch / "demo"])
        costs = {name: first_and_later(line, scratch) for name, line in commands(scratch / "demo/simulated").items()}
    _, later, reading = costs[STUDY]
    added = {name: first.seconds - later.seconds for name, (first, later, _) in costs.items()}
    slowest = max(added, key=added.get)
    print(f"""# Whole commands

| Claim | Result |
|---|---|
| CPU time of a study with its report, over that of only reading its table | {later.cpu / reading.cpu:.1f} times |
| Time that compiling adds to the first study | {added[STUDY]:.1f} s |
| The most that it adds to any command below: {slowest} | {added[slowest]:.1f} s |

Each command runs in a process of its own, and writes its tables, figures and report. The first run has no compiled code
cached. The colon cohort is TCGA's, with 497 samples by 17,374 genes. A process that only reads it with
`pandas.read_csv` takes {reading.cpu:.2f} CPU seconds. Its study has groups, survival and two covariates, and its later
runs are the median of five.

| Command | First run, s | Later runs, s | First run, CPU s | Later runs, CPU s | Peak MB |
|---|---|---|---|---|---|""")
    for name, (first, later, _) in costs.items():
        times = (first.seconds, later.seconds, first.cpu, later.cpu)
        print(f"| {name} | {' | '.join(f'{time:.1f}' for time in times)} | {later.megabytes:.0f} |")


if __name__ == "__main__":
    main()
