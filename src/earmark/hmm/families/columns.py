"""An emission made of a family for each column. Given the state, the families are independent."""

import math
from collections.abc import Hashable, Iterator, Mapping, ValuesView
from itertools import accumulate
from typing import Any, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Family, Sums
from earmark.hmm.families.layout import Layout
from earmark.hmm.parameter import Parameter


class Columns(Emission, Mapping[Hashable, Family]):
    """The fitted families, by their columns' names.

    Frames are as its `layout` has them, and their values must be in the families' supports. A value is not scored if a
    regressor or a lag that it depends on is missing.
    """

    may_overshoot = True

    def __init__(self, families: Mapping[Hashable, Family], states: int) -> None:
        self.layout, self._states = Layout(families), states
        self._families = {key: each.laid_out(states, self.layout.places[key].columns) for key, each in families.items()}
        self._widest = max(len(place.design) for place in self.layout.places.values())
        self.state_memory = max(family.state_memory for family in families.values())

    def taking(self, given: object) -> Self:
        """With the parameters that the user has `given`, for the same columns."""
        if not isinstance(given, Mapping) or given.keys() != self.keys():
            raise ValueError(f"emission_ must have a family for each of {list(self)}, as emission has.")
        places = self.layout.places
        return self._with(
            own.taking(given[key], places[key].columns, f"emission_[{key!r}]") for key, own in self.items()
        )

    def __getitem__(self, key: Hashable) -> Family:
        return self._families[key]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._families)

    def __len__(self) -> int:
        return len(self._families)

    def values(self) -> ValuesView[Family]:
        return self._families.values()

    def __repr__(self) -> str:
        return repr(self._families)

    @property
    def n_columns(self) -> int:
        return self.layout.width

    def _with(self, families: Iterator[Family]) -> Self:
        vars(twin := object.__new__(type(self))).update(
            vars(self), _families=dict(zip(self._families, families, strict=True))
        )
        return twin

    def _each(self, frames: Array) -> Iterator[tuple[Family, Floats, Floats]]:
        """Each family with its values and its design, gaps and all."""
        columns = np.ascontiguousarray(frames.T, np.float64)
        for family, (_, values, design) in zip(self._families.values(), self.layout.places.values(), strict=True):
            yield family, columns[values], columns[design] if design else columns[:0]

    def _usable(self, frames: Array) -> Iterator[tuple[Family, Floats, Floats, Bools | None]]:
        """As `_each`, for the frames that can be scored; and which those are, unless they are all."""
        is_complete = not math.isnan(frames.sum())
        for family, x, design in self._each(frames):
            if is_complete or (kept := _is_usable(x, design)).all():
                yield family, x, design, None
            else:
                yield family, x.compress(kept, axis=-1), design.compress(kept, axis=1), kept

    def log_scores(self, frames: Array, states: int) -> Floats:
        return self.scores(frames)

    def scores(self, frames: Floats) -> Floats:
        total = np.zeros((self._states ** (self.state_memory + 1), len(frames)))
        for family, x, design, kept in self._usable(frames):
            logs = family.log_density(x, design)
            if kept is not None:
                logs = _spread(logs, kept)
            total.reshape(len(logs), -1, len(frames))[...] += logs[:, None]
        return total.T

    def gather(self, frames: Array, occupancy: Floats) -> Any:
        return self.statistics(frames, occupancy)

    def statistics(self, frames: Floats, occupancy: Floats) -> Any:
        """Each family's, and last the states' numbers of frames."""
        shares, sums = np.ascontiguousarray(occupancy.T), []
        for family, x, design, kept in self._usable(frames):
            own = _added(shares, self._states ** (family.state_memory + 1))
            sums.append(family.statistics(x, design, own if kept is None else own.compress(kept, axis=1)))
        return Sums((*sums, shares.sum(axis=1)))

    def updated(self, statistics: Any) -> Self:
        return self._with(family.updated(sums) for family, sums in zip(self.values(), statistics, strict=False))

    def measured(self, frames: Floats) -> Self:
        """Ready to train on frames like these."""

        def each() -> Iterator[Family]:
            for key, (family, x, design, _) in zip(self, self._usable(frames), strict=True):
                try:
                    if np.isnan(x).all(axis=-1).any():
                        raise ValueError("no frame has a value for it, with all its regressors and lags")
                    yield family.measured(np.where(np.isnan(x), np.nanmean(x, axis=-1, keepdims=True), x), design)
                except ValueError as error:
                    raise ValueError(f"The column {key!r} cannot be fitted: {error}.") from None

        return self._with(each())

    def guessed(self, frames: Floats, occupancy: Floats, rng: np.random.Generator) -> Self:
        return self._with(family.guessed(x, design, occupancy.T) for family, x, design in self._each(frames))

    def points(self, frames: Floats) -> Floats:
        """Each family has the same weight, however many features it has."""
        parts = [family.points(x, design) for family, x, design in self._each(frames)]
        return np.hstack([super(Columns, self).points(part.T) / np.sqrt(len(part)) for part in parts])

    def is_scored(self, frames: Array) -> Bools:
        everywhere = np.ones(len(frames), np.bool_)
        return np.asarray(np.any([everywhere if kept is None else kept for *_, kept in self._usable(frames)], axis=0))

    def marginals(self, frames: Array) -> list[Marginal]:
        return [marginal for family, _, design in self._each(frames) for marginal in family.marginals(design)]

    def sample(self, states: Ints, rng: np.random.Generator) -> Array:
        paths = np.append(states[:1].repeat(self.state_memory), states)[None]
        return self.simulate(paths, np.full((len(states), self.n_columns), np.nan), rng)

    def simulate(self, paths: Ints, frames: Floats, rng: np.random.Generator) -> Array:
        drawn, length = [], len(frames)
        for family, _, design in self._each(frames):
            lags = range(family.state_memory + 1)
            histories = sum(
                paths[:, paths.shape[1] - length - lag :][:, :length] * self._states ** lags[-1 - lag] for lag in lags
            )
            drawn.append(family.simulate(np.asarray(histories), design, rng))
        return np.column_stack(drawn)

    def _prefixes(self) -> list[str]:
        """What each family's parameters' names begin with."""
        return [",".join(map(str, place.columns)) + "." for place in self.layout.places.values()]

    def named_parameters(self) -> dict[str, Parameter]:
        pairs = zip(self._prefixes(), self.values(), strict=True)
        return {prefix + name: each for prefix, family in pairs for name, each in family.named_parameters().items()}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._with(
            family.with_parameters({name: values[prefix + name] for name in family.named_parameters()})
            for prefix, family in zip(self._prefixes(), self.values(), strict=True)
        )

    def coordinates(self) -> Floats:
        return np.concatenate([family.coordinates() for family in self.values()])

    def at(self, coordinates: Floats) -> Self:
        ends = [0, *accumulate(family.n_coordinates for family in self.values())]
        return self._with(family.at(coordinates[first:]) for family, first in zip(self.values(), ends, strict=False))

    def softened(self) -> Self:
        return self._with(family.softened() for family in self.values())

    def settled(self) -> Self:
        return self._with(family.settled() for family in self.values())

    def sort_keys(self) -> Floats:
        return np.hstack([family.sort_keys() for family in self.values()])

    def collapse_bonus(self, statistics: Any) -> float:
        return sum(family.collapse_bonus(_added(statistics[-1], self._states)) for family in self.values())

    def n_parameters(self) -> int:
        return sum(each.n_free for each in self.named_parameters().values())

    def numbers_per_frame(self, states: int) -> int:
        return states * (4 + self._widest) + self.n_columns


def _is_usable(x: Floats, design: Floats) -> Bools:
    """A frame needs all of its design, and one of its values."""
    gaps = np.isnan(x) if x.ndim == 1 else np.isnan(x).all(axis=0)
    return np.asarray(~(gaps | np.isnan(design.sum(axis=0))) if len(design) else ~gaps)


def _spread(values: Floats, kept: Bools) -> Floats:
    """With zeros for the frames that were not `kept`."""
    if not values.size:
        return np.zeros((len(values), len(kept)))
    return np.where(kept, values.take(kept.cumsum() - 1, axis=1), 0)


def _added(shares: Floats, count: int) -> Floats:
    """For `count` histories that are no longer than those along the first axis."""
    return shares if len(shares) == count else shares.reshape(count, -1, *shares.shape[1:]).sum(axis=1)
