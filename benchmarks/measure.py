"""Time whole processes against a peer, turn about, in one run."""

import os
import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any, NamedTuple, TypeVar
from unittest.mock import patch

_Name = TypeVar("_Name")
_A_MEGABYTE = 1e6 if sys.platform == "darwin" else 976.5625
EMTSCOPE = [sys.executable, "-m", "emtscope"]


class Cost(NamedTuple):
    """Wall-clock seconds, peak memory and CPU seconds; of several runs, the medians."""

    seconds: float
    megabytes: float
    cpu: float


def measure(commands: Mapping[_Name, Sequence[object]], repeats: int, *, warm: bool = True) -> dict[_Name, Cost]:
    """Run each command once to ``warm`` the caches, then ``repeats`` times."""
    runs = [{name: run_once(command) for name, command in commands.items()} for _ in range(repeats + warm)][warm:]
    return {name: Cost(*map(statistics.median, zip(*(run[name] for run in runs), strict=True))) for name in commands}


def run_once(command: Sequence[object]) -> Cost:
    """Run a command, which must succeed."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"failed: {command}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / _A_MEGABYTE, usage.ru_utime + usage.ru_stime)


def alone(case: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    """Give a case's CPU seconds and the peak MB of its process, which has one thread for matrix products."""
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"), ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_with_peak, case, *arguments).result()


def _with_peak(case: Callable[..., float], *arguments: Any) -> tuple[float, float]:
    seconds = case(*arguments)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / _A_MEGABYTE
