"""The contents of a model file as a tree of values and arrays, and checks on them, as it may come from a stranger."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from earmark.arrays import Array, Ints, Singles
from earmark.checks import checked_array

_ARRAY = "$array"


def without_arrays(tree: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Array]]:
    """The tree as JSON, and its arrays by their paths. Each array leaves that path in its place."""
    arrays = {}

    def convert(value: Any, path: str) -> Any:
        if isinstance(value, np.ndarray):
            arrays[path[1:]] = value
            return {_ARRAY: path[1:]}
        if isinstance(value, dict):
            return {key: convert(part, f"{path}/{key}") for key, part in value.items()}
        if isinstance(value, list | tuple):
            return [convert(part, f"{path}/{number}") for number, part in enumerate(value)]
        return value

    return convert(tree, ""), arrays


def with_arrays(tree: Any, arrays: Mapping[str, Array]) -> Any:
    """The inverse of `without_arrays`."""
    if isinstance(tree, dict):
        return arrays[tree[_ARRAY]] if _ARRAY in tree else {key: with_arrays(tree[key], arrays) for key in tree}
    return [with_arrays(value, arrays) for value in tree] if isinstance(tree, list) else tree


@dataclass(frozen=True)
class Stored:
    """A branch of the tree. Its methods raise ValueError for a shape or a value that is not sound."""

    values: Mapping[str, Any]

    def __getitem__(self, name: str) -> Any:
        return self.values[name]

    def part(self, name: str) -> Stored:
        return Stored(self.values[name])

    def parts(self, name: str) -> list[Stored]:
        return list(map(Stored, self.values[name]))

    def number(self, name: str, least: float, most: float) -> float:
        if not least <= (value := float(self.values[name])) <= most:
            raise ValueError(f"{name} must be from {least} to {most}")
        return value

    def whole(self, name: str, least: int, most: int) -> int:
        return int(self.number(name, least, most))

    def numbers(
        self, name: str, shape: tuple[int | None, ...], least: float | None = None, largest: float = 1e6
    ) -> Singles:
        """`largest` is far above any trained value, and small enough that scoring cannot overflow."""
        values = checked_array(name, self.values[name], shape, -largest if least is None else least)
        if values.max() > largest:
            raise ValueError(f"{name} holds an absurd value")
        return values.astype(np.float32)

    def counts(self, name: str, length: int | None, least: int, most: int) -> Ints:
        values = checked_array(name, self.values[name], (length,), least)
        if self.values[name].dtype.kind != "i" or values.max() > most:
            raise ValueError(f"{name} must be whole numbers up to {most}")
        return values.astype(np.int64)
