"""Noise against sRACIPE, time courses against GRiNS, and continuation against AUTO-07p.

EMTSCOPE_SRACIPE names a checkout of sRACIPE 1.99, which R's Rcpp compiles. EMTSCOPE_GRINS names a Python that has
GRiNS, and EMTSCOPE_AUTO a checkout of AUTO-07p whose ``src`` has been built; gfortran must then be on the PATH.
"""

import os
import resource
import subprocess
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from measure import EMTSCOPE, measure

import emtscope
from emtscope.circuits.dynamics.courses.follow import follow
from emtscope.circuits.dynamics.noise.cells import Cells
from emtscope.circuits.dynamics.rates import rates_of
from emtscope.circuits.dynamics.signals.continuation import model_of
from emtscope.circuits.dynamics.signals.diagram import diagram_of
from emtscope.circuits.plan import plan_of
from emtscope.circuits.ranges import Spans, median_levels
from emtscope.circuits.steady.solver import solve
from emtscope.core.wording import number

PLAN = plan_of("emt26", None, 1000, {})
NETWORK, MODELS = PLAN.network, PLAN.first_models(1000)
GENES, DRIVEN = len(NETWORK.genes), NETWORK.gene("TGFbeta")
TIMES, SIGNALS, CURVE_MODELS = np.linspace(0, 50, 101), np.linspace(np.log(0.01), np.log(100), 41), 30

SRACIPE = """
#include "%(folder)s/src/header.cpp"
#include "%(folder)s/src/steppers.cpp"
template <class T> std::vector<std::vector<T>> rows(NumericMatrix m) {
  std::vector<std::vector<T>> all;
  for (int i = 0; i < m.nrow(); i++) all.emplace_back(m.row(i).begin(), m.row(i).end());
  return all;
}
// [[Rcpp::export]]
double step_seconds(IntegerMatrix type, NumericMatrix own, NumericMatrix threshold, NumericMatrix hill,
                    NumericMatrix fold) {
  auto gene = rows<double>(own); auto level = gene[2]; int n = level.size(), steps = 25000;
  std::ofstream nowhere; std::unordered_map<int, std::vector<double>> clamps; std::clock_t before = std::clock();
  stepEM(level, nowhere, steps * 0.02, n, type, gene[0], gene[1], rows<int>(hill), rows<double>(fold),
         rows<double>(threshold), 3, 1, 0, gene[2], 6, 1e9, 1e9, 0.5, 0.02, 10, NumericVector(n, 1.0), false, {},
         NumericMatrix(1, 1), NumericVector(n), true, clamps, 0);
  return double(std::clock() - before) / CLOCKS_PER_SEC / steps;
}
"""
GRINS = """
import time, numpy as np, pandas as pd
from grins import racipe_run as grins
grins.gen_topo_param_files("emt26.topo", "grins", 1, 200, 50)
starts = pd.read_parquet("grins/emt26/001/emt26_init_conds_001.parquet")
models = pd.read_parquet("grins/emt26/001/emt26_params_001.parquet")
# Its own batches are timed, from the second on, which leaves out compilation.
marks, rounded = [], grins.jnp.round
def marked(values, *decimals):
    values.block_until_ready()
    marks.append(time.process_time())
    return rounded(values, *decimals)
grins.jnp.round = marked
times = list(np.linspace(0, 50, 101))
grins.topo_simulate("emt26.topo", "grins/emt26/001", starts, models[:80], tsteps=times, batch_size=500)
print((marks[-1] - marks[1]) / (500 * (len(marks) - 2)))
"""
AUTO = """
#include "auto_f2c.h"
#include <math.h>
#include <stdio.h>
#include <string.h>
enum { N = %(genes)d, LINKS = %(links)d, DRIVEN = %(driven)d };
static const int source[] = {%(source)s}, target[] = {%(target)s};
static double data[3 * N + 1 + 4 * LINKS], *start = data, *own = data + N + 1, *links = data + 3 * N + 1;
int func(integer n, const doublereal *u, const integer *icp, const doublereal *par, integer ijac, doublereal *f,
         doublereal *dfdu, doublereal *dfdp) {
  double made[N], level[N];
  for (int i = 0; i < N; i++) made[i] = own[i] / own[N + i], level[i] = exp(u[i]);
  if (ijac) memset(dfdu, 0, sizeof(double) * N * N);
  for (int l = 0; l < LINKS; l++) {
    double *link = links + 4 * l, free = 1 / (1 + __builtin_powi(level[source[l]] * link[0], link[3]));
    double factor = link[1] + link[2] * free;
    made[target[l]] *= factor;
    if (ijac) dfdu[target[l] + N * source[l]] = -link[3] * link[2] * free * (1 - free) / factor;
  }
  for (int i = 0; i < N; i++) {
    f[i] = log(made[i]) - u[i] + (i == DRIVEN) * par[0];
    if (ijac) dfdu[i + N * i] -= 1;
    if (ijac > 1) dfdp[i] = i == DRIVEN;
  }
  return 0;
}
int stpnt(integer n, doublereal t, doublereal *u, doublereal *par) {
  FILE *file = fopen("model.bin", "rb");
  if (!fread(data, sizeof data, 1, file)) return 1;
  memcpy(u, start, sizeof(double) * N); par[0] = start[N];
  return fclose(file);
}
"""
AUTO += "".join(
    f"int {name}({arguments}) {{ return 0; }}\n"
    for name, arguments in {
        "pvls": "integer a, const doublereal *b, doublereal *c",
        "bcnd": "integer a, const doublereal *b, const integer *c, integer d, const doublereal *e, const doublereal "
        "*f, integer g, doublereal *h, doublereal *i",
        "icnd": "integer a, const doublereal *b, const integer *c, integer d, const doublereal *e, const doublereal "
        "*f, const doublereal *g, const doublereal *h, integer i, doublereal *j, doublereal *k",
        "fopt": "integer a, const doublereal *b, const integer *c, const doublereal *d, integer e, doublereal *f, "
        "doublereal *g, doublereal *h",
    }.items()
)
AUTO_CONSTANTS = """NDIM=%d, IPS=1, IRS=0, ILP=1, ICP=[1], ISP=1, ISW=1, IPLT=0, NMX=%d, NPR=9999
MXBF=0, IID=0, JAC=1, NPAR=1
ITMX=8, ITNW=7, NWTN=3, EPSL=1e-6, EPSU=1e-6, EPSS=1e-4, DS=%g, DSMIN=1e-6, DSMAX=2, IADS=1, RL0=%.9f, RL1=%.9f
"""


def seconds(work: Callable[[], object]) -> float:
    """Give the least CPU time of three runs, of which the first may compile."""
    times = []
    for _ in range(3):
        before = time.process_time()
        work()
        times.append(time.process_time() - before)
    return min(times)


def last_number(line: list[object], folder: Path) -> float:
    return float(subprocess.run(list(map(str, line)), cwd=folder, check=True, capture_output=True).stdout.split()[-1])


def noisy_step() -> float:
    """Time cells of the first model with three stable states, labelled at every step."""
    solved = solve(NETWORK, MODELS[:100], 200, np.random.default_rng(0))
    model, cell = np.flatnonzero(np.bincount(solved.model) == 3)[0], np.arange(512)
    rates, seeds = (
        rates_of(NETWORK, MODELS[[model]], median_levels(NETWORK, Spans())),
        np.arange(1, 2049).reshape(-1, 4),
    )
    cells = Cells(rates, solved.log2[None, solved.model == model], cell * 0, cell % 3, seeds * 2654435761 % 2**32)
    return seconds(lambda: cells.run(np.full(GENES, 0.5), 0.05, 10_000, clip=False)) / 10_000 / len(cell)


def sracipe(checkout: Path, folder: Path) -> float:
    production, degradation, threshold, hill, fold = NETWORK.split(MODELS[0])
    np.savetxt(folder / "own", [production, degradation, median_levels(NETWORK, Spans())])
    for name, values in {
        "type": NETWORK.kind,
        "threshold": threshold,
        "hill": hill,
        "fold": np.maximum(fold, 1 / fold),
    }.items():
        matrix = np.zeros((GENES, GENES))
        matrix[NETWORK.target, NETWORK.source] = values
        np.savetxt(folder / name, matrix)
    (folder / "step.cpp").write_text("#include <Rcpp.h>\nusing namespace Rcpp;\n" + SRACIPE % {"folder": checkout})
    files = "lapply(c('type', 'own', 'threshold', 'hill', 'fold'), function(f) as.matrix(read.table(f)))"
    return last_number(["Rscript", "-e", f"Rcpp::sourceCpp('step.cpp'); cat(do.call(step_seconds, {files}))"], folder)


def course() -> float:
    rates = rates_of(NETWORK, MODELS)
    start = rates.log2_middle + rates.log2_reach * np.random.default_rng(0).uniform(-1, 1, rates.log2_reach.shape)
    return seconds(lambda: follow(rates_of(NETWORK, MODELS), start, TIMES)) / len(MODELS)


def grins(python: Path, folder: Path) -> float:
    NETWORK.links.set_axis(["Source", "Target", "Type"], axis=1).to_csv(folder / "emt26.topo", sep="\t", index=False)
    return last_number([python, "-c", GRINS], folder)


def curve_seeds() -> list[np.ndarray]:
    """Give, for each model, one stable state on each open curve that the solver finds."""
    rates, seeds = rates_of(NETWORK, MODELS[:CURVE_MODELS]), []
    for row in range(CURVE_MODELS):
        models = np.tile(MODELS[row], (len(SIGNALS), 1))
        models[:, DRIVEN] *= np.exp(SIGNALS)
        solved = solve(NETWORK, models, 64, np.random.default_rng(row))
        states = np.column_stack([(solved.log2 - rates.log2_unit[row]) * np.log(2), SIGNALS[solved.model]])
        points, curve, *_ = diagram_of(model_of(rates, row, DRIVEN), states, *SIGNALS[[0, -1]])
        apart = np.abs(points[:, None] - states).max(axis=2)
        # AUTO-07p would go round a closed curve until its steps ran out.
        curves = [curve == one for one in np.unique(curve) if not np.allclose(*points[curve == one][[0, -1]])]
        seeds.append(states[[apart[one].min(axis=0).argmin() for one in curves]])
    return seeds


def branches(seeds: list[np.ndarray]) -> tuple[float, int]:
    """Give the time a model, with the stability of every point, and the number of folds."""
    rates = rates_of(NETWORK, MODELS[:CURVE_MODELS])

    def folds() -> int:
        found = (diagram_of(model_of(rates, i, DRIVEN), own, *SIGNALS[[0, -1]]) for i, own in enumerate(seeds))
        return sum((diagram.kind == "fold").sum() for diagram in found)

    return seconds(folds) / len(seeds), folds()


def auto(seeds: list[np.ndarray], found: dict[str, float], checkout: Path, folder: Path) -> float:
    """Follow each seed both ways. Starting the processes is not counted."""
    wiring = {name: ",".join(map(str, getattr(NETWORK, name))) for name in ("source", "target")}
    (folder / "net.c").write_text(AUTO % {"genes": GENES, "links": len(NETWORK.source), "driven": DRIVEN, **wiring})
    subprocess.run(["cc", "-O2", f"-I{checkout}/include", "-c", "net.c"], cwd=folder, check=True)
    library = [*map(str, (checkout / "lib").glob("*.o")), f"-L{checkout}/lib", "-lauto_c"]
    subprocess.run(["gfortran", "net.o", "-o", "net", *library], cwd=folder, check=True)
    rates = rates_of(NETWORK, MODELS[:CURVE_MODELS])

    def run(most_steps: int) -> tuple[float, int]:
        before, folds = resource.getrusage(resource.RUSAGE_CHILDREN), 0
        for row, own in enumerate(seeds):
            links = np.column_stack([rates.constants[row, 2 * GENES :].reshape(-1, 3), rates.hill[row]])
            for seed, way in product(own, (1, -1)):
                np.concatenate([seed, rates.constants[row, : 2 * GENES], links.ravel()]).tofile(folder / "model.bin")
                (folder / "fort.2").write_text(
                    AUTO_CONSTANTS % (GENES, most_steps, 0.05 * way, *SIGNALS[[0, -1]] * 1.000001)
                )
                lines = subprocess.run(
                    ["./net"], cwd=folder, check=True, capture_output=True, text=True
                ).stdout.splitlines()
                folds += sum(" LP " in line for line in lines)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, folds

    (starting, _), (whole, found["folds"]) = run(1), run(9999)
    found["with starts"] = whole / len(seeds)
    return (whole - starting) / len(seeds)


def whole_runs() -> dict[str, float]:
    """Give what ``simulate`` takes beyond the stable states."""

    def further(network: str, models: int, **options: object) -> float:
        plain, asked = (
            seconds(partial(emtscope.simulate, network, models=models, threads=1, **o)) for o in ({}, options)
        )
        return (asked - plain) / models

    return {
        "A course of emt26 to time 50, with its phenotypes": further("emt26", 500, course=50),
        "Annealing one cell of emt26, through 31 levels": further("emt26", 10, anneal=True, cells=64) / 64,
        "The diagram and the sweep of an emt26 model, with the search for its curves": further(
            "emt26", 32, signal="TGFbeta"
        ),
        "The same for core6": further("core6", 64, signal="exTGFB"),
    }


def main() -> None:
    warnings.simplefilter("ignore", emtscope.EmtscopeWarning)
    seeds, of_auto = curve_seeds(), {}
    following, folds = branches(seeds)
    tasks = [
        ("A noisy step of one cell", "sRACIPE 1.99", noisy_step(), sracipe, "EMTSCOPE_SRACIPE"),
        ("A course to time 50", "GRiNS 0.1.2", course(), grins, "EMTSCOPE_GRINS"),
        ("One model's branches", "AUTO-07p", following, partial(auto, seeds, of_auto), "EMTSCOPE_AUTO"),
    ]
    with tempfile.TemporaryDirectory() as folder:
        peers = [
            run(Path(path).absolute(), Path(folder)) if (path := os.environ.get(v)) else None for *_, run, v in tasks
        ]
        line = [*EMTSCOPE, "simulate", "core6", "--no-report", "--threads", 1, "-o", Path(folder) / "out"]
        sizes = {
            **{f"`--course 50 --models {n}`": ["--course", 50, "--models", n] for n in (10_000, 40_000)},
            **{
                f"`--noise 0.5 --noise-time 10 --models 1 --cells {n}`": [
                    "--noise",
                    0.5,
                    "--noise-time",
                    10,
                    "--models",
                    1,
                    "--cells",
                    n,
                ]
                for n in (100_000, 1_000_000)
            },
        }
        costs = measure({name: [*line, *options] for name, options in sizes.items()}, 1, warm=False)
    print("# Network dynamics\n\n| Claim | Result |\n|---|---|")
    for (task, name, ours, _, variable), peer in zip(tasks, peers, strict=True):
        print(
            f"| {task}: faster than {name} | "
            f"{f'{number(peer / ours)} times' if peer else f'not measured: set {variable}'} |"
        )
    print("\nAll times are CPU time on one core for emt26, after compilation.\n")
    print("| Task | emtscope, µs | Peer | Peer, µs |\n|---|---|---|---|")
    for (task, name, ours, *_), peer in zip(tasks, peers, strict=True):
        print(f"| {task} | {float(f'{ours * 1e6:.3g}'):,g} | {name} | {f'{peer * 1e6:,.0f}' if peer else ''} |")
    print(
        "\n- sRACIPE is its own C++ stepper at R's default optimisation, without the R code around it. emtscope's "
        "step also labels the cell by one of three stable states.\n"
        "- Both programs write each course at 101 times, from their own random models and starts. GRiNS runs at its "
        "default tolerances, which are looser, in batches of 500; its compilation for the network is left out.\n"
        f"- Both programs follow the same open curves of {CURVE_MODELS} models along the production of TGFbeta, from "
        "one state on each, with exact Jacobians, and find the stability of every point. AUTO-07p is built with its "
        f"default options and takes steps of up to 2, as emtscope does. emtscope finds {folds} folds"
        + (
            f" and AUTO-07p {of_auto['folds']}. The time to start AUTO-07p's processes is left out; with it, a model "
            f"takes {of_auto['with starts'] * 1e3:.0f} ms."
            if of_auto
            else "."
        )
    )
    print(
        "\n## Whole runs\n\nWhat `simulate` takes beyond the stable states, tables included:\n\n| Task | ms "
        "|\n|---|---|"
    )
    for task, cost in whole_runs().items():
        print(f"| {task} | {cost * 1e3:.2g} |")
    print(
        "\nThe command on core6, with its start-up and its files:\n\n| Options | CPU time, s | Peak MB |\n|---|---|---|"
    )
    for name, cost in costs.items():
        print(f"| {name} | {cost.cpu:.1f} | {cost.megabytes:,.0f} |")


if __name__ == "__main__":
    main()
