"""One thread pool for the whole package.

Callers cut their work into pieces that depend on the data alone and combine the results in order,
so no answer depends on the number of threads.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import chain, islice

from threadpoolctl import ThreadpoolController

from earmark.errors import EarmarkError

_QUEUED_PER_THREAD = 3  # enough to keep workers busy, few enough to bound the results held in memory
_ROUND_PER_THREAD = 8  # enough that workers seldom wait for the last of a round
_chosen_threads: int | None = None
_is_in_worker = ContextVar("is_in_worker", default=False)


def set_threads(count: int | None) -> None:
    """Use `count` threads from now on. None means `EARMARK_THREADS` if that is set, or else every core."""
    global _chosen_threads
    if count is not None and count < 1:
        raise ValueError(f"The number of threads must be at least 1, not {count}.")
    _chosen_threads = count


def thread_count() -> int:
    asked = os.environ.get("EARMARK_THREADS", "").strip().lower()
    if asked not in ("", "auto") and not asked.isdecimal():
        raise EarmarkError(f"EARMARK_THREADS must be a whole number or auto, not {asked!r}.")
    return _chosen_threads or (asked.isdecimal() and int(asked)) or os.process_cpu_count() or 1


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process because a forked child inherits the pool without its threads.
    return ThreadPoolExecutor(threads, "earmark", _is_in_worker.set, (True,))


class _BlasLimit:
    """Keeps BLAS to one thread. Its own threads would spin against the pool's, and change its rounding.

    The limit is the whole process's, and threadpoolctl lets only the thread that set it lift it. So the first thread
    to enter owns it, and others neither set nor lift anything.
    """

    def __init__(self) -> None:
        self._libraries = cache(lambda: ThreadpoolController().select(user_api="blas"))
        self._ownership, self._depth, self._limit = threading.RLock(), 0, ExitStack()
        self._attempts = threading.local()

    def __enter__(self) -> None:
        is_owner = self._ownership.acquire(blocking=False)
        vars(self._attempts).setdefault("stack", []).append(is_owner)
        if is_owner:
            self._depth += 1
            if self._depth == 1:
                self._limit.enter_context(self._libraries().limit(limits=1))

    def __exit__(self, *_: object) -> None:
        if self._attempts.stack.pop():
            self._depth -= 1
            if not self._depth:
                self._limit.close()
            self._ownership.release()

    def forget_other_threads(self) -> None:
        if not any(getattr(self._attempts, "stack", ())):
            self._limit.close()
            self._ownership, self._depth = threading.RLock(), 0


class _ForkGate:
    """Makes a fork wait until the workers are between tasks.

    A worker may hold a lock of Numba's, of FFmpeg's or of Python's own, which nobody in the child would release.
    """

    def __init__(self) -> None:
        self._turnstile, self._idle, self._running = threading.Lock(), threading.Condition(), 0

    def run[Item, Result](self, function: Callable[[Item], Result], item: Item) -> Result:
        with self._turnstile, self._idle:
            self._running += 1
        try:
            return function(item)
        finally:
            with self._idle:
                self._running -= 1
                self._idle.notify_all()

    def close(self) -> None:
        if not _is_in_worker.get():  # a task that forks would wait for itself
            self._turnstile.acquire()
            with self._idle:
                self._idle.wait_for(lambda: not self._running)

    def reopen(self) -> None:
        if not _is_in_worker.get():
            self._turnstile.release()


def _after_fork_in_child() -> None:
    global _gate
    _gate = _ForkGate()
    one_blas_thread.forget_other_threads()


one_blas_thread, _gate = _BlasLimit(), _ForkGate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=lambda: _gate.close(), after_in_parent=lambda: _gate.reopen(), after_in_child=_after_fork_in_child
    )


@contextmanager
def without_pool() -> Iterator[None]:
    """Keep all work on this thread."""
    earlier = _is_in_worker.set(True)
    try:
        yield
    finally:
        _is_in_worker.reset(earlier)


def ordered_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, on the pool. Inside a worker it runs in place, so calls may nest."""
    first = list(islice(rest := iter(items), 2))
    if len(first) < 2 or _is_in_worker.get() or (threads := thread_count()) < 2:
        return map(function, chain(first, rest))
    return _pooled_map(function, chain(first, rest), threads)


def _pooled_map[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    pool, pending = _pool(threads, os.getpid()), deque[Future[Result]]()
    try:
        with one_blas_thread:
            for item in items:
                pending.append(pool.submit(_gate.run, function, item))
                if len(pending) >= _QUEUED_PER_THREAD * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_together[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """As `ordered_map`, for tasks of a millisecond or so. This thread takes its share, and so never has to be woken."""
    first = list(islice(rest := iter(items), 2))
    if len(first) < 2 or _is_in_worker.get() or (threads := thread_count()) < 2:
        return [function(item) for item in chain(first, rest)]
    waiting, turn = enumerate(chain(first, rest)), threading.Lock()
    results, errors = dict[int, Result](), dict[float, BaseException]()

    def work() -> None:
        while not errors:
            number = math.inf  # an item that cannot be read comes after all those that were
            try:
                with turn:
                    if (numbered := next(waiting, None)) is None:
                        return
                number, item = numbered
                results[number] = _gate.run(function, item)
            except BaseException as error:
                errors[number if isinstance(error, Exception) else -1] = error

    with one_blas_thread, without_pool():
        helpers = [_pool(threads, os.getpid()).submit(work) for _ in range(threads - 1)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[number] for number in range(len(results))]


def map_in_rounds[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """As `ordered_map`, for results that go to other people's code. While that runs, nothing here runs or is held."""
    rest = iter(items)
    while True:
        with one_blas_thread:
            results = list(ordered_map(function, islice(rest, _ROUND_PER_THREAD * thread_count())))
        if not results:
            return
        yield from results
