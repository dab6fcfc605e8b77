"""Families whose mean may follow other columns, as in a generalised linear model."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.domains import LEVEL, REAL, Domain
from earmark.hmm.families.base import Family, Given, Sums
from earmark.hmm.parameter import Labels
from earmark.hmm.ties import Ties


class Link(NamedTuple):
    """From a mean to a linear predictor and back, and the mean's `slope` against the predictor, given the mean."""

    predictor: Callable[[Floats], Floats]
    mean: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]


LOG = Link(np.log, lambda line: np.exp(line.clip(-200, 200)), np.asarray)
LOGIT = Link(
    lambda mean: np.log(mean / (1 - mean)),
    lambda line: 1 / (1 + np.exp(-line.clip(-200, 36))),  # which stays below 1
    lambda mean: mean * (1 - mean),
)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regressed(Family):
    """The first of `_DOMAINS` is the mean. With regressors, `intercept` and `slopes` take its place."""

    on: Hashable | Sequence[Hashable] = ()
    intercept: Given = None
    slopes: Given = None
    _LINK: ClassVar[Link | None] = None
    _centres: ClassVar[Any] = 0.0  # of the regressors, since the squares of large offsets cancel badly
    _coefficient_ties: ClassVar[Ties]
    _step_units: ClassVar[Floats]  # as `Ties.newton_step` takes them. Without a link, a whole step is exact

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{regression}", _ARGUMENTS.strip())

    @abstractmethod
    def _log_density(self, x: Floats, means: Floats) -> Floats:
        """`means` is (states, frames), or (states, 1) if there are no regressors."""

    @abstractmethod
    def _draw(self, states: Ints, means: Floats, rng: np.random.Generator) -> Array: ...

    def _weights_and_sums(self, x: Floats, means: Floats, occupancy: Floats) -> tuple[Floats, tuple[Floats, ...]]:
        """Each frame's weight in least squares, and the statistics of the other parameters."""
        return occupancy, ()

    def _others(self, *sums: Floats) -> dict[str, Floats]:
        """The estimates of the other parameters, about the present means."""
        return {}

    def _broad_others(self, x: Floats) -> Mapping[str, Any]:
        return {}

    @property
    def regressors(self) -> list[Hashable]:
        return list(self.on) if np.iterable(self.on) and not isinstance(self.on, str) else [self.on]

    @property
    def _mean_name(self) -> str:
        return next(iter(self._DOMAINS))

    def _layout(self, columns: Sequence[Hashable]) -> dict[str, tuple[Domain, Labels]]:
        layout, kind = super()._layout(columns), type(self).__name__
        lags = range(1, self.n_lags + 1)
        terms = [f"{column} lag {lag}" if self.is_joint else f"lag {lag}" for lag in lags for column in columns]
        if not (names := [*terms, *self.regressors]):
            if self.intercept is not None or self.slopes is not None:
                raise ValueError(f"{kind} has an intercept and slopes only if it has regressors.")
            return layout
        if getattr(self, self._mean_name) is not None:
            raise ValueError(f"{kind} has regressors, so give its intercept and not its {self._mean_name}.")
        del layout[self._mean_name]
        domain, axes = REAL if self._LINK else LEVEL, (columns,) * self.is_joint
        return {"intercept": (domain, axes), "slopes": (domain, (*axes, names)), **layout}

    def laid_out(self, states: int, columns: Sequence[Hashable]) -> Self:
        if "slopes" not in (own := super().laid_out(states, columns))._ties:
            return own
        intercept, slopes = own._ties["intercept"], own._ties["slopes"]
        ties = Ties.joined(intercept.reshaped(*intercept.numbers.shape, 1), slopes)
        return own._with(_coefficient_ties=ties.reshaped(states, -1))

    def measured(self, x: Floats, design: Floats) -> Self:
        own = super().measured(x, design)
        if not len(design):
            return own
        centres = design.mean(axis=1) * self._ties["intercept"].is_free  # if not, a new origin would be a new model
        return own._with(
            _centres=centres, _step_units=np.append(1, own._forms["slopes"].unit) if self._LINK else np.empty(0)
        )

    def _unit_of(self, name: str, design: Floats) -> Any:
        if name != "slopes":
            return super()._unit_of(name, design)
        deviations = design.std(axis=1)
        return np.divide.outer(super()._unit_of(name, design), np.where(deviations > 0, deviations, 1))

    def _broad(self, x: Floats) -> Mapping[str, Any]:
        domain = self._DOMAINS[self._mean_name]
        mean = np.clip(x.mean(axis=-1), domain.least, domain.most)
        intercept = self._LINK.predictor(mean) if self._LINK else mean
        return {self._mean_name: mean, "intercept": intercept, "slopes": 0.0, **self._broad_others(x)}

    def _linked(self, predictors: Floats) -> Floats:
        return self._LINK.mean(predictors) if self._LINK else predictors

    def _means(self, design: Floats) -> Floats:
        if not len(design):
            return np.asarray(getattr(self, self._mean_name)[..., None])
        return self._linked(self.intercept[..., None] + self.slopes @ design)

    def log_density(self, x: Floats, design: Floats) -> Floats:
        return self._log_density(x, self._means(design))

    def statistics(self, x: Floats, design: Floats, occupancy: Floats) -> Sums:
        """The gradient and Fisher's information for the mean or the coefficients, and then the rest."""
        weights, others = self._weights_and_sums(x, means := self._means(design), occupancy)
        if not len(design):
            return Sums((np.vecdot(weights, x - means), weights.sum(axis=1), *others))
        pulls, terms = weights * (x - means), self._terms(design)
        if self._LINK:
            slope = self._LINK.slope(means)
            pulls, weights = pulls * slope, weights * slope**2
        return Sums((pulls @ terms.T, (weights[:, None] * terms) @ terms.T, *others))

    def _terms(self, design: Floats) -> Floats:
        terms = np.ones((1 + len(design), design.shape[1]))
        np.subtract(design, np.reshape(self._centres, (-1, 1)), out=terms[1:])
        return terms

    def estimates(self, sums: Sums) -> dict[str, Floats]:
        gradient, information, *others = sums
        if "slopes" not in self._ties:
            name = self._mean_name
            return {name: getattr(self, name) + self._step(gradient, information), **self._others(*others)}
        step = self._coefficient_ties.newton_step(gradient, information, self._step_units).reshape(
            *self.intercept.shape, -1
        )
        intercept = self.intercept + step[..., 0] - step[..., 1:] @ self._centres
        return {"intercept": intercept, "slopes": self.slopes + step[..., 1:], **self._others(*others)}

    def _step(self, gradient: Floats, information: Floats) -> Floats:
        return self._ties[self._mean_name].ratio(gradient, information)

    def points(self, x: Floats, design: Floats) -> Floats:
        """What one regression for all the states leaves over."""
        if not len(design):
            return np.atleast_2d(x)
        terms = np.vstack([np.ones(design.shape[1]), design - design.mean(axis=1, keepdims=True)])
        terms /= np.linalg.norm(terms, axis=1, keepdims=True) + 1e-300
        fitted: Floats = np.linalg.lstsq(terms.T, x.T)[0].T @ terms
        return np.atleast_2d(x - fitted)

    def draw(self, states: Ints, design: Floats, rng: np.random.Generator) -> Array:
        if not len(design):
            return self._draw(states, getattr(self, self._mean_name)[states], rng)
        predictors = self.intercept[states] + np.einsum("t...r,rt->t...", self.slopes[states], design)
        return self._draw(states, self._linked(predictors), rng)


_ARGUMENTS = """
    on
        The names of other columns that the mean depends on, differently in each state.
    intercept, slopes
        With regressors, these take the place of the mean. The last axis of `slopes` is the regressor.
"""
