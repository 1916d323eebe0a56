"""``simulate`` against RACIPE-1.0 and GRiNS.

EMTSCOPE_RACIPE names RACIPE's executable, built with -O3, and EMTSCOPE_GRINS a Python that has GRiNS installed.
"""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from measure import EMTSCOPE, measure

import emtscope

STARTS, RACIPE_MODELS, GRINS_MODELS = 200, 24, 12
GRINS = f"""
import time, pandas as pd
from grins import racipe_run as grins
grins.gen_topo_param_files("emt26.topo", "grins", 1, 2 * {GRINS_MODELS}, {STARTS})
starts = pd.read_parquet("grins/emt26/001/emt26_init_conds_001.parquet")
models = pd.read_parquet("grins/emt26/001/emt26_params_001.parquet")
def seconds(n):
    before = time.process_time()
    grins.topo_simulate("emt26.topo", "grins/emt26/001", starts, models[:n], batch_size={STARTS} * {GRINS_MODELS} // 2)
    return time.process_time() - before
seconds({GRINS_MODELS} // 2)
# Both runs compile alike, so their difference is time spent on models alone.
print(-(seconds({GRINS_MODELS} // 2) - seconds(2 * {GRINS_MODELS})) / (1.5 * {GRINS_MODELS}))
"""


def racipe(executable: str, folder: Path) -> float:
    def seconds(models: int) -> float:
        before = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
        options = ["-num_paras", str(models), "-num_ode", str(STARTS), "-seed", "0"]
        subprocess.run([executable, "emt26.topo", *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before

    return (seconds(RACIPE_MODELS + 1) - seconds(1)) / RACIPE_MODELS


def grins(python: str, folder: Path) -> float:
    return float(subprocess.run([python, "-c", GRINS], cwd=folder, check=True, capture_output=True).stdout.split()[-1])


def emtscope_seconds(models: int) -> float:
    before = time.process_time()
    emtscope.simulate("emt26", models=models, threads=1)
    return time.process_time() - before


def main() -> None:
    links = emtscope.simulate("emt26", models=30).plan.network.links
    fewer, more = (emtscope_seconds(models) for models in (5_000, 15_000))
    ours = (more - fewer) / 10_000
    print("# Network simulation\n")
    print(
        f"CPU time a model of emt26 with {STARTS} starts. Each program's is the difference between a longer and a "
        "shorter run, which leaves out its set-up: 10,000 more models for emtscope, drawn and sorted into phenotypes; "
        f"{RACIPE_MODELS} for RACIPE; {GRINS_MODELS * 3 // 2} for GRiNS.\n"
    )
    print(f"| Program | ms a model | Ratio | Target |\n|---|---|---|---|\n| emtscope | {ours * 1e3:.2f} | | |")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        links.set_axis(["Source", "Target", "Type"], axis=1).to_csv(folder / "emt26.topo", sep="\t", index=False)
        for label, peer, variable, target in (
            ("RACIPE-1.0, -O3", racipe, "EMTSCOPE_RACIPE", 1000),
            ("GRiNS", grins, "EMTSCOPE_GRINS", 300),
        ):
            seconds = peer(os.path.abspath(path), folder) if (path := os.environ.get(variable)) else None  # noqa: PTH100
            figures = f"{seconds * 1e3:,.0f} | {seconds / ours:,.0f}" if seconds else f"not measured: set {variable} | "
            print(f"| {label} | {figures} | {target:,} |")
        line = [*EMTSCOPE, "simulate", "emt26", "--no-report", "-o", folder / "out"]
        runs = {
            (n, threads): [*line, "--models", n, "--threads", threads] for n in (10_000, 100_000) for threads in (1, 2)
        }
        costs = measure(runs, 1, warm=False)
    print("\nThe whole command, which also writes every state and parameter:\n")
    print("| Models | Threads | Wall time, s | Peak MB |\n|---|---|---|---|")
    for (n, threads), cost in costs.items():
        print(f"| {n:,} | {threads} | {cost.seconds:.1f} | {cost.megabytes:,.0f} |")
    one, two = (costs[100_000, threads].seconds - costs[10_000, threads].seconds for threads in (1, 2))
    print(
        f"\nTwo threads simulate {one / two:.2f} times as fast as one, against a target of 1.8. With start-up and "
        f"clustering, which take one thread, it is {costs[100_000, 1].seconds / costs[100_000, 2].seconds:.2f} times."
    )


if __name__ == "__main__":
    main()
