"""``simulate`` against RACIPE-1.0 and GRiNS.

EMTSCOPE_RACIPE names RACIPE's executable, built with -O3, and EMTSCOPE_GRINS a Python that has GRiNS installed.
"""

import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from measure import EMTSCOPE, Cost, measure

from emtscope.circuits.plan import Workers, load_network, plan_of
from emtscope.circuits.steady.naming import levels_of

STARTS, RACIPE_MODELS, GRINS_MODELS = 200, 24, 12
FEWER, MORE = 10_000, 50_000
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


def command_costs(folder: Path) -> tuple[dict[tuple[int, int], Cost], dict[str, Cost]]:
    """Time long runs by models and threads, and short ones that start with an empty cache of compiled code."""
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    line = [*EMTSCOPE, "simulate", "emt26", "-o", folder / "out"]
    short = {
        "First run, which compiles": [*line, "--models", 1000],
        "Later run": [*line, "--models", 1000],
        "Later run, without figures and report": [*line, "--models", 1000, "--no-report"],
    }
    long = {(n, t): [*line, "--no-report", "--models", n, "--threads", t] for n in (FEWER, MORE) for t in (1, 2)}
    short_costs = measure(short, 1, warm=False)
    return measure(long, 1, warm=False), short_costs


def solver_seconds(models: int = 3_000) -> float:
    plan = plan_of("emt26", models, 0, {})
    levels_of(plan.drawing(1), Workers(1, None))
    before = time.process_time()
    levels_of(plan, Workers(1, None))
    return (time.process_time() - before) / models


def main() -> None:
    solver, peers = solver_seconds(), {}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        links = load_network("emt26").links.set_axis(["Source", "Target", "Type"], axis=1)
        links.to_csv(folder / "emt26.topo", sep="\t", index=False)
        for label, peer, variable in (("RACIPE-1.0", racipe, "EMTSCOPE_RACIPE"), ("GRiNS", grins, "EMTSCOPE_GRINS")):
            peers[label] = peer(os.path.abspath(path), folder) if (path := os.environ.get(variable)) else None  # noqa: PTH100
        long, short = command_costs(folder)
    ours = (long[MORE, 1].cpu - long[FEWER, 1].cpu) / (MORE - FEWER)
    one, two = (long[MORE, threads].seconds - long[FEWER, threads].seconds for threads in (1, 2))
    first, later, _ = short.values()
    print("# Stable states of networks\n\n| Claim | Result |\n|---|---|")
    for label, seconds in peers.items():
        ratio = f"{seconds / ours:,.0f} times as fast" if seconds else "Not measured"
        print(f"| A further model of emt26, by the whole command with its files, against {label} | {ratio} |")
    print(f"""| Two threads against one | {one / two:.2f} times as fast |
| 1,000 models with figures and report | {later.cpu:.1f} CPU seconds |
| The first run after installing, which compiles | {first.cpu - later.cpu:.1f} CPU seconds longer |

Each model is followed from {STARTS} starts. A program's CPU time is the difference between a longer and a shorter run,
which leaves out its set-up: {MORE - FEWER:,} more models for emtscope, {RACIPE_MODELS} for RACIPE (built with -O3), and
{GRINS_MODELS * 3 // 2} for GRiNS.

| Program | CPU milliseconds a model |
|---|---|
| emtscope, the whole command | {ours * 1e3:.2f} |
| emtscope, finding the states alone | {solver * 1e3:.2f} |""")
    for label, seconds in peers.items():
        print(f"| {label} | {f'{seconds * 1e3:,.0f}' if seconds else 'not measured'} |")
    print("""
What limits the command is following the starts through time: about a hundred steps each, with a power and a division
for every link. The rest is the search for limit cycles, and writing each model's 352 parameters as text.

| Models | Threads | Wall time, s | CPU time, s | Peak MB |
|---|---|---|---|---|""")
    for (n, threads), cost in long.items():
        print(f"| {n:,} | {threads} | {cost.seconds:.1f} | {cost.cpu:.1f} | {cost.megabytes:,.0f} |")
    print("\n| 1,000 models | Wall time, s | CPU time, s |\n|---|---|---|")
    for label, cost in short.items():
        print(f"| {label} | {cost.seconds:.1f} | {cost.cpu:.1f} |")


if __name__ == "__main__":
    main()
