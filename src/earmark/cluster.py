"""Running large pieces of work on a Dask cluster."""

import ctypes
import logging
import operator
import os
import platform
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import Any

from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread, ordered_map, without_pool

_RESENDS = 5  # in a row, after which a job is taken to be what kills the workers
_TRIM_THRESHOLD, _MMAP_THRESHOLD, _KEPT_BYTES = -1, -3, 1 << 25  # the first two as in malloc.h
_log = logging.getLogger("earmark")
_client = ContextVar[Any]("client", default=None)


@contextmanager
def on_cluster(scheduler: Any) -> Iterator[None]:
    """Within this context, fitting, cross-validation, tuning and the studies run on a Dask cluster.

    `scheduler` is a `distributed.Client`, a scheduler's address, or None for this computer.
    """
    with _connection(scheduler) as client:
        earlier = _client.set(client)
        try:
            yield
        finally:
            _client.reset(earlier)


def _connection(scheduler: Any) -> AbstractContextManager[Any]:
    if not isinstance(scheduler, str):
        return nullcontext(scheduler)
    try:
        from distributed import Client
    except ImportError:
        raise EarmarkError("A cluster needs the 'cluster' extra (pip install 'dask[distributed]').") from None
    try:
        client: AbstractContextManager[Any] = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EarmarkError(f"{scheduler}: no Dask scheduler answers there ({error}).") from error
    return client


def has_cluster() -> bool:
    return _client.get() is not None


@cache
def _keep_freed_memory() -> None:
    """Dask tells glibc to return memory at once. Each chunk's arrays then fault in afresh, which doubles the time."""
    if "MALLOC_TRIM_THRESHOLD_" in os.environ and platform.libc_ver()[0] == "glibc":
        for setting in _TRIM_THRESHOLD, _MMAP_THRESHOLD:
            ctypes.CDLL(None).mallopt(setting, _KEPT_BYTES)


def _on_worker[Result](function: Callable[..., Result], *arguments: Any) -> Result:
    _keep_freed_memory()
    # Dask already gives each of its threads a job.
    with without_pool(), one_blas_thread:
        return function(*arguments)


class Resident[Value]:
    """Values that are sent to the workers once and stay there. One that dies with its worker is made and sent again."""

    def __init__(self, make: Callable[[int], Value]) -> None:
        self._client, self._make, self._sent = _client.get(), make, dict[int, Any]()

    def map[Item, Result](
        self, function: Callable[[Value, Item], Result], jobs: Sequence[tuple[int, Item]]
    ) -> Iterator[Result]:
        """A job is a value's number, and an item to go with it. The results come in order."""
        from distributed.client import ClosedClientError

        try:
            yield from self._results(function, jobs)
        except (OSError, ClosedClientError) as error:  # jobs use no files, so it is the network's
            raise EarmarkError(f"The cluster's scheduler has stopped answering ({error}).") from error

    def _results[Item, Result](
        self, function: Callable[[Value, Item], Result], jobs: Sequence[tuple[int, Item]]
    ) -> Iterator[Result]:
        from distributed import KilledWorker

        futures, done, losses = self._submit(function, jobs), 0, 0
        while done < len(jobs):
            try:
                result = futures[done].result()
            except (CancelledError, KilledWorker) as error:
                if (losses := losses + 1) > _RESENDS or isinstance(error, KilledWorker):
                    raise EarmarkError("The cluster keeps losing workers. They may be short of memory.") from error
                lost = [n for n in range(done, len(jobs)) if futures[n].status == "cancelled"]
                for n, future in zip(lost, self._submit(function, [jobs[n] for n in lost]), strict=True):
                    futures[n] = future
            else:
                futures[done], done, losses = None, done + 1, 0
                yield result

    def _submit[Item, Result](
        self, function: Callable[[Value, Item], Result], jobs: Sequence[tuple[int, Item]]
    ) -> list[Any]:
        for number, _ in jobs:
            if number not in self._sent or self._sent[number].status != "finished":
                self._await_worker()
                [self._sent[number]] = self._client.scatter([self._make(number)], hash=False)
        values, items = [self._sent[number] for number, _ in jobs], [item for _, item in jobs]
        return list(self._client.map(partial(_on_worker, function), values, items, pure=False))

    def _await_worker(self) -> None:
        """Values can only be sent to a worker, and a cluster that scales from zero starts one only for a task."""
        if self._client.status != "running":
            raise ConnectionError(f"its client is {self._client.status}")
        if not self._client.nthreads():
            _log.warning("Waiting for the cluster to start a worker.")
            self._summons = self._client.submit(int, pure=False)
            self._summons.result()


def spread_map[Item, Result](function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """As `ordered_map`, but on the cluster if there is one. `function` must not rely on this computer's files."""
    if not has_cluster():
        return ordered_map(function, items)
    held = Resident(lambda _: lambda number: function(items[number]))
    return held.map(operator.call, [(0, number) for number in range(len(items))])
