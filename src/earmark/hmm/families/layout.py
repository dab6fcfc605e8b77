"""Where a frame keeps each family's values, regressors and lags."""

from collections.abc import Hashable, Mapping
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm.families.base import Family


class Place(NamedTuple):
    """The names of a family's `columns`, where a frame has their `values`, and where the family's `design`."""

    columns: list[Hashable]
    values: int | slice
    design: list[int]


class Layout:
    """A frame holds the `described` columns, then the `regressors`, and then earlier values of some of the first."""

    def __init__(self, families: Mapping[Hashable, Family]) -> None:
        columns = {key: _columns_of(key, family) for key, family in families.items()}
        self.described = [column for own in columns.values() for column in own]
        self.regressors = list(dict.fromkeys(column for each in families.values() for column in each.regressors))
        self.named = [*self.described, *self.regressors]
        if len(numbers := {column: number for number, column in enumerate(self.named)}) < len(self.named):
            raise ValueError(
                f"The column {next(column for column in self.named if self.named.count(column) > 1)!r} is used twice. "
                "It can have one family, or be a regressor. MultivariateNormal is for columns that go together."
            )
        self.places, self._lagged = dict[Hashable, Place](), list[tuple[int, int]]()
        for key, family in families.items():
            own = [numbers[column] for column in columns[key]]
            lagged = [(number, lag + 1) for lag in range(family.n_lags) for number in own]
            design = [*range(self.width, self.width + len(lagged)), *(numbers[name] for name in family.regressors)]
            self.places[key] = Place(columns[key], slice(own[0], own[-1] + 1) if family.is_joint else own[0], design)
            self._lagged += lagged

    @property
    def width(self) -> int:
        return len(self.named) + len(self._lagged)

    def add_lags(self, frames: Floats, bounds: Ints) -> None:
        """Fill them in from the other columns. One from before its sequence is missing."""
        if self._lagged:
            places = np.arange(len(frames)) - np.repeat(bounds[:-1], np.diff(bounds))
            for at, (number, lag) in enumerate(self._lagged, len(self.named)):
                frames[:, at] = np.where(places < lag, np.nan, np.roll(frames[:, number], lag))


def _columns_of(key: Hashable, family: Family) -> list[Hashable]:
    if not family.is_joint:
        return [key]
    if not isinstance(key, tuple) or not key:
        raise ValueError(f"{type(family).__name__} describes several columns, so its key is a tuple, not {key!r}.")
    return list(key)
