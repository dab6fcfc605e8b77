"""A state of nested tuples as one vector of finite float32 numbers, which a host starts with zeros."""

from typing import Any

import numpy as np

from earmark.export.tracer import Tensor, leaves, rebuilt

_DIGIT = 1 << 20  # an integer takes two numbers, as one would stop counting frames after a week
_LOWEST = -1e30  # for the -inf of a score
_INTEGERS, _SCORES, _SINGLES = map(np.dtype, (np.int64, np.float64, np.float32))


class StateLayout:
    """For states like the `first`. The vector has a 1, then the integers, then the scores, and then the rest."""

    def __init__(self, first: Any) -> None:
        self._first, self._leaves = first, list(map(np.asarray, leaves(first)))
        self._groups = [
            [number for number, leaf in enumerate(self._leaves) if leaf.dtype == dtype and leaf.size]
            for dtype in (_INTEGERS, _SCORES, _SINGLES)
        ]
        self._integer_sizes, self._score_sizes, singles = (
            [self._leaves[number].size for number in own] for own in self._groups
        )
        self._sizes = [1, sum(self._integer_sizes), sum(self._integer_sizes), sum(self._score_sizes), *singles]
        self.size = sum(self._sizes)

    def packed(self, state: Any) -> Any:
        values = list(leaves(state))
        integers, scores, singles = ([np.ravel(values[number]) for number in own] for own in self._groups)
        high, low = (whole := np.concatenate(integers)) // _DIGIT, whole % _DIGIT
        return np.concatenate([[1], high, low, np.maximum(np.concatenate(scores), _LOWEST), *singles])

    def unpacked(self, vector: Tensor) -> Any:
        first = self.packed(rebuilt(self._first, map(vector.lift, self._leaves)))
        _, high, low, scores, *singles = _split(np.where(vector[0] > 0, vector, first), self._sizes)
        integers, logs = high.astype(int) * _DIGIT + low.astype(int), np.where(scores > _LOWEST, scores, -np.inf)
        parts = _split(integers, self._integer_sizes), _split(logs, self._score_sizes), singles
        values = list[Any](self._leaves)
        for group, own in zip(self._groups, parts, strict=True):
            for number, part in zip(group, own, strict=True):
                values[number] = part.reshape(*self._leaves[number].shape)
        return rebuilt(self._first, iter(values))


def _split(vector: Any, sizes: list[int]) -> list[Tensor]:
    names = vector.graph.add("Split", [vector.name, vector.lift(sizes).name], len(sizes))
    return [Tensor(vector.graph, name) for name in names]
