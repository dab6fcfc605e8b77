"""One thread pool for the whole package.

Callers cut their work into pieces that depend on the data alone and combine the results in order,
so no answer depends on the number of threads.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

_QUEUED_PER_THREAD = 3  # enough to keep workers busy, few enough to bound the results held in memory
_chosen_threads: int | None = None
_is_in_worker = ContextVar("is_in_worker", default=False)


def set_threads(count: int | None) -> None:
    """Use `count` threads from now on. None means `EARMARK_THREADS` if that is set, or else every core."""
    global _chosen_threads
    if count is not None and count < 1:
        raise ValueError(f"The number of threads must be at least 1, not {count}.")
    _chosen_threads = count


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return _chosen_threads or int(os.environ.get("EARMARK_THREADS") or cores)


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(threads, "earmark", _is_in_worker.set, (True,))


class _BlasLimit:
    """Keeps BLAS to one thread. Its own threads would spin against the pool's, and change its rounding."""

    def __init__(self) -> None:
        self._lock, self._holders = threading.RLock(), 0

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._limit = self._libraries.limit(limits=1, user_api="blas")
            self._holders += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                self._limit.restore_original_limits()


one_blas_thread = _BlasLimit()
# Held around runs of many small calls. Two threads in those would only pass the GIL to and fro, which is slower
# than one of them waiting. Nothing under it may wait for the pool.
taking_turns = threading.RLock()


@contextmanager
def without_pool() -> Iterator[None]:
    """Keep all work on this thread."""
    earlier = _is_in_worker.set(True)
    try:
        yield
    finally:
        _is_in_worker.reset(earlier)


def ordered_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Like `map`, on the pool. Inside a worker it runs in place, so calls may nest."""
    if len(items) < 2 or (threads := thread_count()) < 2 or _is_in_worker.get():
        return map(function, items)
    return _pooled_map(function, items, threads)


def _pooled_map(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> Iterator[Result]:
    pool = _pool(threads, os.getpid())
    pending: deque[Future[Result]] = deque()
    try:
        with one_blas_thread:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) >= _QUEUED_PER_THREAD * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()
