"""An emission made of a family for each column. Given the state, the families are independent."""

import copy
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints
from earmark.hmm.emissions import Emission
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.families.base import Family, Sums
from earmark.hmm.families.layout import Layout
from earmark.hmm.parameter import Parameter, coordinates_of, values_at

_SPIKE = 16.0  # nats a frame: what the narrowest state gains over one a tenth as wide as the data


class Columns(Emission, Mapping[Hashable, Family]):
    """The fitted families, by their columns' names.

    Frames are as its `layout` has them, and their values must be in the families' supports. A value is not scored if a
    regressor or a lag that it depends on is missing.
    """

    may_overshoot = True

    def __init__(self, families: Mapping[Hashable, Family], states: int) -> None:
        self.layout, self._states = Layout(families), states
        self._families = {key: each.laid_out(states, self.layout.places[key].columns) for key, each in families.items()}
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

    def __repr__(self) -> str:
        return repr(self._families)

    @property
    def n_columns(self) -> int:
        return self.layout.width

    def _with(self, families: Iterator[Family]) -> Self:
        (twin := copy.copy(self))._families = dict(zip(self._families, families, strict=True))
        return twin

    def _each(self, frames: Array) -> Iterator[tuple[Family, Floats, Floats]]:
        """Each family with its values and its design, gaps and all."""
        columns = np.ascontiguousarray(frames.T, np.float64)
        for family, (_, values, design) in zip(self._families.values(), self.layout.places.values(), strict=True):
            yield family, columns[values], columns[design] if design else columns[:0]

    def _usable(self, frames: Array) -> Iterator[tuple[Family, Floats, Floats, Bools | None]]:
        """As `_each`, for the frames that can be scored; and which those are, unless they are all."""
        for family, x, design in self._each(frames):
            gaps = np.isnan(x).all(axis=0) if family.is_joint else np.isnan(x)
            if len(design):
                gaps |= np.isnan(design.sum(axis=0))
            if gaps.any():
                yield family, x.compress(kept := ~gaps, axis=-1), design.compress(kept, axis=1), kept
            else:
                yield family, x, design, None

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

    def _names(self) -> Iterator[tuple[Family, Callable[[str], str]]]:
        """Each family, and how its parameters are named among all."""
        for key, family in self.items():
            yield family, (",".join(map(str, self.layout.places[key].columns)) + ".").__add__

    def named_parameters(self) -> dict[str, Parameter]:
        return {full(name): each for family, full in self._names() for name, each in family.named_parameters().items()}

    def _split(self, values: Mapping[str, Floats]) -> Iterator[tuple[Family, dict[str, Floats]]]:
        for family, full in self._names():
            yield family, {name: values[full(name)] for name in family.named_parameters()}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._with(family.with_parameters(own) for family, own in self._split(values))

    def coordinates(self) -> Floats:
        return coordinates_of(self.named_parameters())

    def at(self, coordinates: Floats) -> Self:
        values = values_at(self.named_parameters(), coordinates)
        return self._with(family.moved_to(own) for family, own in self._split(values))

    def softened(self) -> Self:
        return self._with(family.softened() for family in self.values())

    def settled(self) -> Self:
        return self._with(family.settled() for family in self.values())

    def sort_keys(self) -> Floats:
        return np.hstack([family.sort_keys() for family in self.values()])

    def collapse_bonus(self, statistics: Any) -> float:
        return _SPIKE * float(sum(family.spikes() for family in self.values()) @ _added(statistics[-1], self._states))

    def n_parameters(self) -> int:
        return sum(each.n_free for each in self.named_parameters().values())

    def numbers_per_frame(self, states: int) -> int:
        return states * (4 + max(len(place.design) for place in self.layout.places.values())) + self.n_columns


def _spread(values: Floats, kept: Bools) -> Floats:
    """With zeros for the frames that were not `kept`."""
    return (
        np.where(kept, values.take(kept.cumsum() - 1, axis=1), 0) if values.size else np.zeros((len(values), len(kept)))
    )


def _added(shares: Floats, count: int) -> Floats:
    """For `count` histories that are no longer than those along the first axis."""
    return shares if len(shares) == count else shares.reshape(count, -1, *shares.shape[1:]).sum(axis=1)
