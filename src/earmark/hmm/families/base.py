"""What every family provides."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, fields
from operator import add
from typing import Any, ClassVar, Self

import numpy as np

from earmark.arrays import Array, Bools, Floats, Ints
from earmark.checks import place
from earmark.hmm.domains import FINITE, Domain, Range
from earmark.hmm.emissions.covariance import spread_of
from earmark.hmm.emissions.marginals import Marginal
from earmark.hmm.given import RULES, parsed
from earmark.hmm.parameter import Labels, Parameter
from earmark.hmm.ties import Ties

type Given = Any  # what `given.parsed` takes; an array once the family is laid out
_FRAMES_PER_PARAMETER = 4
_GUESSING_STEPS = 3  # the first finds the means, and the rest the widths about them


class Sums(tuple[Any, ...]):
    """Statistics of unlike shapes, which add up one by one."""

    def __add__(self, other: tuple[Any, ...]) -> Sums:
        return Sums(map(add, self, other, strict=True))


@dataclass(frozen=True, eq=False, repr=False)
class Family(ABC):
    """A distribution for each state. As the user makes it, it says which parameters are held or tied.

    Once it is `laid_out`, each parameter is an array whose first axis is the state. The methods then take the values
    `x` with frames along the last axis and no gaps, a `design` of (regressors, frames), and an `occupancy` of
    (states, frames).
    """

    _DOMAINS: ClassVar[dict[str, Domain]]
    _forms: ClassVar[dict[str, Parameter]]  # all but the values, which are in the fields
    _ties: ClassVar[dict[str, Ties]]
    _unit: ClassVar[Any] = 1.0  # the data's usual deviation, while it trains
    is_joint: ClassVar[bool] = False  # whether it is a distribution of several columns

    def __init_subclass__(cls) -> None:
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{rules}", RULES.strip())

    @abstractmethod
    def log_density(self, x: Floats, design: Floats) -> Floats:
        """As (states, frames)."""

    @abstractmethod
    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        """Sums over the frames."""

    @abstractmethod
    def estimates(self, sums: Sums) -> dict[str, Floats]:
        """Better values of the parameters, by name. They need not be the best, nor keep to the domains."""

    @abstractmethod
    def marginals(self, design: Floats) -> list[Marginal]:
        """The distributions of each of its columns."""

    @abstractmethod
    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        """A value from each of `states`."""

    @abstractmethod
    def _broad(self, x: Floats) -> Mapping[str, Any]:
        """Parameters with which one state could have all the data."""

    @property
    def support(self) -> Range:
        return FINITE

    @property
    def regressors(self) -> list[Hashable]:
        """The other columns that it depends on. In the `design`, they follow its own lags."""
        return []

    @property
    def n_lags(self) -> int:
        return 0

    @property
    def state_memory(self) -> int:
        """As `Emission.state_memory`. With one, the first axis of densities and occupancies is the history."""
        return 0

    def points(self, x: Floats, design: Floats) -> Floats:
        """As `Emission.points`, but (features, frames) and in any units."""
        return np.atleast_2d(x)

    def sort_keys(self) -> Floats:
        """Rows by which the states can be put in order."""
        return np.column_stack([each.values.reshape(len(each.values), -1) for each in self.named_parameters().values()])

    def softened(self) -> Self:
        """As `Emission.softened`."""
        return self

    def collapse_bonus(self, frames: Floats) -> float:
        """As `Emission.collapse_bonus`, given each state's number of `frames`.

        A state that is a spike, or has so few frames that it could be fitted through them, gets no credit for being
        narrower than the narrowest of the others.
        """
        widths, is_spike = self._log_widths()
        is_suspect = is_spike | (frames < _FRAMES_PER_PARAMETER * self._parameters_per_column())
        if is_suspect.all() or not is_suspect.any():
            return 0.0
        return float(frames @ np.maximum(widths[~is_suspect].min() - widths, 0))

    def _log_widths(self) -> tuple[Floats, Bools]:
        """Each state's, up to a constant, and whether it is a spike."""
        own = [each for each in self.named_parameters().values() if each.domain.power]
        if not own:
            return np.zeros(1), np.ones(1, np.bool_)
        # Past a shape or a concentration of 1, a density gets no wider.
        logs = [each.domain.power * np.log(np.maximum(each.values, each.domain.power < 0)) for each in own]
        return np.mean(logs, axis=0), np.any([each.is_spike() for each in own], axis=0)

    def _parameters_per_column(self) -> float:
        return sum(each.values[0].size for each in self.named_parameters().values()) / np.size(self._unit)

    def simulate(self, paths: Ints, design: Floats, rng: np.random.Generator) -> Array:
        """Values along `paths` of (paths, frames), end to end. They share the `design`."""
        return self.draw(paths.ravel(), np.tile(design, len(paths)), rng)

    def settled(self) -> Self:
        """The same distributions, in the form in which they are reported."""
        return self

    def _layout(self, columns: Sequence[Hashable]) -> dict[str, tuple[Domain, Labels]]:
        """Each parameter's domain, and the labels along its axes after the first."""
        return {name: (domain, ()) for name, domain in self._DOMAINS.items()}

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        """For a model of these `columns`. The parameters that are not held are NaN."""
        layout, values, ties = self._layout(columns), {}, {}
        for name, (domain, labels) in layout.items():
            shape, title = (states, *map(len, labels)), f"{type(self).__name__}'s {name}"
            values[name], ties[name] = parsed(title, getattr(self, name), shape, domain)
        forms = {
            name: Parameter(values[name], domain, ties[name], 1.0, labels) for name, (domain, labels) in layout.items()
        }
        return self._with(**values, _ties=ties, _forms=forms)

    def taking(self, given: object, columns: Sequence[Hashable], title: str) -> Self:
        """With the values of a like family that the user has `given`. They must keep to what is held and tied."""
        own = self.named_parameters()
        states = len(next(iter(own.values())).values)
        theirs = given.laid_out(states, columns).named_parameters() if isinstance(given, type(self)) else {}
        if [(name, each.labels) for name, each in own.items()] != [
            (name, each.labels) for name, each in theirs.items()
        ]:
            raise ValueError(f"{title} must be a {type(self).__name__} like the one in the settings, not {given!r}.")
        for name, (values, *_) in theirs.items():
            if np.isnan(values).any():
                raise ValueError(f"{title} needs numbers for its {name}.")
            allowed = own[name].ties.ratio(values, np.ones(values.shape), own[name].values)
            if (wrong := abs(allowed - values) > 1e-6 * abs(values)).any():
                raise ValueError(f"{title}.{place(name, wrong)} is tied or held, so it must be {allowed[wrong][0]:g}.")
        return self.with_parameters({name: each.values for name, each in theirs.items()})

    def measured(self, x: Floats, design: Floats) -> Self:
        """Ready to train on data like these, and with `_broad` values for the parameters that have none."""
        units = np.sqrt(spread_of(np.atleast_2d(x).T))
        own = self._with(_unit=units if self.is_joint else float(units[0]))
        forms = {name: form._replace(unit=own._unit_of(name, design)) for name, form in own._forms.items()}
        broad = own._broad(x)
        filled = {name: form.limited(np.broadcast_to(broad[name], form.values.shape)) for name, form in forms.items()}
        return own._with(**filled, _forms=forms)

    def _unit_of(self, name: str, design: Floats) -> Any:
        return self._unit if self._forms[name].domain.has_units else 1.0

    def named_parameters(self) -> dict[str, Parameter]:
        return {name: Parameter(vars(self)[name], *form[1:]) for name, form in self._forms.items()}

    def with_parameters(self, values: Mapping[str, Floats]) -> Self:
        return self._with(**values)

    def moved_to(self, values: Mapping[str, Floats]) -> Self:
        """As `with_parameters`, as far as the domains and the held parameters allow."""
        return self.with_parameters(
            {name: each.limited(values[name]) for name, each in self.named_parameters().items()}
        )

    def coordinates(self) -> Floats:
        """As `Emission.coordinates`."""
        return np.concatenate([each.coordinates() for each in self.named_parameters().values()])

    @property
    def n_coordinates(self) -> int:
        return sum(each.values.size for each in self.named_parameters().values())

    def at(self, coordinates: Floats) -> Self:
        """The inverse of `coordinates`, of which there may be more than it needs."""
        values = {}
        for name, each in self.named_parameters().items():
            values[name], coordinates = each.at(coordinates[: each.values.size]), coordinates[each.values.size :]
        return self.moved_to(values)

    def updated(self, sums: Sums) -> Self:
        """The M-step."""
        return self.moved_to(self.estimates(sums))

    def guessed(self, x: Floats, design: Floats, occupancy: Floats) -> Self:
        """From rough labels. Each state also has one frame's worth of all the data, so that none is empty."""
        family, occupancy = self, occupancy + 1 / occupancy.shape[1]
        for _ in range(_GUESSING_STEPS):
            family = family.updated(family.statistics(x, design, occupancy))
        return family

    def _with(self, **changes: Any) -> Self:
        """Far quicker than `dataclasses.replace`, and it keeps what is not a field."""
        vars(twin := object.__new__(type(self))).update(vars(self), **changes)
        return twin

    def arguments(self) -> dict[str, Any]:
        """Those of the constructor that would make it again, without the defaults, and with lists for arrays."""
        given = {
            each.name: getattr(self, each.name) for each in sorted(fields(self), key=lambda each: bool(each.kw_only))
        }
        plain = {name: value.tolist() if hasattr(value, "tolist") else value for name, value in given.items()}
        return {each: value for each, value in plain.items() if value != self.__dataclass_fields__[each].default}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.arguments().items())})"
