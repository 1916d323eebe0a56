"""Run the chunks of a long job on threads or on a Dask cluster, and give their results in order."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from threading import Event
from typing import Any, TypeVar

import numpy as np

from emtscope._version import __version__
from emtscope.core.errors import ClusterError, InputError
from emtscope.core.progress import waiting
from emtscope.core.spelling import option

_Shared = TypeVar("_Shared")
_Chunk = TypeVar("_Chunk")
_Result = TypeVar("_Result")
# A function that starts one chunk and gives its future, and one that counts the threads at work.
_Pool = tuple[Callable[[Any], Any], Callable[[], int]]

MOST_THREADS = 1024
_AHEAD = 3
"""Chunks under way for each thread: enough to keep it busy behind a slow one, few enough to bound memory."""
_CONNECT_SECONDS = 10
_abandoned: ContextVar[Event | None] = ContextVar("abandoned", default=None)


def chunk_rng(seed: int, *place: int) -> np.random.Generator:
    """Give the random numbers of one place in a job, which depend on nothing but the seed and that place."""
    if seed < 0:
        raise InputError(f"The seed must be 0 or more, not {seed}.")
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=place))


def map_chunks(
    work: Callable[[_Shared, _Chunk], _Result],
    shared: _Shared,
    chunks: Iterable[_Chunk],
    *,
    threads: int | None = None,
    scheduler: str | None = None,
) -> Iterator[_Result]:
    """Yield ``work(shared, chunk)`` for each chunk, in order, holding only a few results at a time.

    ``work`` must be importable and must not change ``shared``, which a cluster receives once. A chunk that was lost
    with its worker is computed again. ``threads`` defaults to the cores that this process may use.
    """
    if threads is not None and not 1 <= threads <= MOST_THREADS:
        raise InputError(f"{option('threads')} must be from 1 to {MOST_THREADS:,}, not {threads}.")
    pool = _cluster(work, shared, scheduler) if scheduler else _threads(work, shared, threads or _cores())
    with pool as (start, width):
        running: deque[Any] = deque()
        for chunk in chunks:
            running.append(start(chunk))
            while len(running) >= _AHEAD * width():
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def interruptibly(work: Callable[..., _Result], *arguments: object, **keywords: object) -> _Result:
    """Make a long call of compiled code on another thread, so that Ctrl-C need not wait for it."""
    (result,) = map_chunks(lambda *_: work(*arguments, **keywords), None, [None], threads=1)
    return result


def stop_if_abandoned() -> None:
    """End a long chunk whose result nobody waits for any more, as after Ctrl-C."""
    if (abandoned := _abandoned.get()) is not None and abandoned.is_set():
        raise CancelledError


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def _threads(work: Callable[[Any, Any], Any], shared: object, threads: int) -> Iterator[_Pool]:
    executor, abandoned = ThreadPoolExecutor(threads), Event()

    def run(chunk: object) -> object:
        _abandoned.set(abandoned)
        return work(shared, chunk)

    try:
        yield (lambda chunk: executor.submit(copy_context().run, run, chunk)), (lambda: threads)
    finally:
        abandoned.set()
        # Compiled code cannot be interrupted, and Ctrl-C must not wait for it.
        executor.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(work: Callable[[Any, Any], Any], shared: object, address: str) -> Iterator[_Pool]:
    try:
        import distributed
        from distributed.client import FutureCancelledError
    except ImportError:
        raise ClusterError(f"{option('scheduler')} needs Dask: install emtscope with its extra 'cluster'.") from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ClusterError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that 'dask scheduler' printed, or "
            f"leave {option('scheduler')} out to use this machine's threads."
        ) from None
    with client:
        try:
            if not client.nthreads():
                waiting("Waiting for a worker to join the cluster", 0, None)
            # The result of a task, unlike scattered data, is made again when its worker dies.
            held = client.submit(_Sealed.open, _Sealed(shared), pure=False)
            yield (
                lambda chunk: client.submit(_on_worker, __version__, work, held, _Sealed(chunk), pure=False),
                lambda: max(1, sum(client.nthreads().values())),
            )
        except (distributed.KilledWorker, FutureCancelledError, OSError) as error:
            raise ClusterError(
                f"The cluster at {address} gave up: {error} Check that the scheduler runs and that its workers have "
                "enough memory."
            ) from None
        except ImportError as error:
            raise ClusterError(f"A worker cannot run emtscope ({error}). Install it there too.") from None


class _Sealed:
    """Keeps Dask from searching a value for tasks and keys of its own."""

    def __init__(self, value: object) -> None:
        self._value = value

    def open(self) -> object:
        return self._value


def _on_worker(version: str, work: Callable[[Any, Any], Any], shared: object, chunk: _Sealed) -> Any:
    if version != __version__:
        raise ClusterError(f"A worker has emtscope {__version__} and this run has {version}. Install the same in both.")
    return work(shared, chunk.open())
