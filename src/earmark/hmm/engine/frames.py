"""Frames that are not in one array, but slice as if they were."""

import threading
from collections.abc import Callable, Iterator

import numpy as np

from earmark.arrays import Array, Ints


class Joined:
    """Arrays end to end, without the copy. `bounds` says where each starts."""

    def __init__(self, parts: list[Array], bounds: Ints) -> None:
        self._parts, self._bounds = parts, bounds

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def __getitem__(self, span: slice) -> Array:
        start, stop, _ = span.indices(len(self))
        first, last = (np.searchsorted(self._bounds, [start, stop - 1], "right") - 1).tolist()
        parts = self._between(first, last + 1)
        parts[-1] = parts[-1][: stop - self._bounds[last]]
        parts[0] = parts[0][start - self._bounds[first] :]
        return np.concatenate(parts) if len(parts) > 1 else parts[0]

    def _between(self, first: int, stop: int) -> list[Array]:
        return self._parts[first:stop]


class Streamed(Joined):
    """Arrays that `read` yields afresh each time. Only the latest is kept, so slices should come in order."""

    def __init__(self, read: Callable[[], Iterator[Array]], bounds: Ints) -> None:
        super().__init__([], bounds)
        self._read, self._reading, self._latest, self._lock = read, read(), -1, threading.Lock()

    def _between(self, first: int, stop: int) -> list[Array]:
        with self._lock:
            if first < self._latest:
                self._reading, self._latest = self._read(), -1
            return [self._advance_to(number) for number in range(first, stop)]

    def _advance_to(self, number: int) -> Array:
        while self._latest < number:
            self._latest += 1
            part = next(self._reading, None)
            if part is None or len(part) != self._bounds[self._latest + 1] - self._bounds[self._latest]:
                raise ValueError(f"X gave a different sequence {self._latest} when it was read again.")
            self._parts = [part]
        return self._parts[0]
