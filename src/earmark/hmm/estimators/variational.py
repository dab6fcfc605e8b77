"""What the two variational estimators share.

Their usual attributes hold the posterior means, and answer every question but `fit`. Beside those they keep how sure
the posteriors are, and the priors.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats
from earmark.checks import checked_array, place
from earmark.hmm.emissions import Emission
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.base import BaseHMM
from earmark.hmm.training.model import Model
from earmark.hmm.transitions.variational import DirichletTransitions


class DirichletPosterior:
    """An attribute that is kept as its mean, in the attribute `means`, and its rows' sums, in `totals`."""

    def __init__(self, means: str, totals: str) -> None:
        self._means, self._totals = means, totals

    def __get__(self, estimator: BaseHMM, _: type) -> Any:
        if estimator is None:
            return self
        estimator._require(self._means, self._totals)
        return read_only(np.multiply(getattr(estimator, self._means), getattr(estimator, self._totals)))

    def __set__(self, estimator: BaseHMM, posterior: ArrayLike) -> None:
        rows = checked_array(f"{self._means}posterior_", posterior, np.shape(posterior), least=0)
        totals = rows.sum(axis=-1, keepdims=True)
        vars(estimator).update({self._means: rows / np.where(totals > 0, totals, 1), self._totals: totals})


def read_only(values: Floats) -> Floats:
    """For an attribute that is worked out from others, so that an edit in place is refused and not lost."""
    (array := np.array(values)).flags.writeable = False
    return array


class Variational(BaseHMM):
    _OPTIONAL: ClassVar[dict[str, str]] = BaseHMM._OPTIONAL | {
        "startprob_prior_": "s",
        "_start_total_": "s",
        "transmat_prior_": "t",
        "_transition_totals_": "t",
    }
    startprob_posterior_ = DirichletPosterior("startprob_", "_start_total_")
    transmat_posterior_ = DirichletPosterior("transmat_", "_transition_totals_")
    _frames_per_state_: float = 1.0  # how sure a first guess is

    @abstractmethod
    def _variational_emission(self) -> Emission:
        """As `_emission`, with its posterior and prior."""

    def _measure(self, sequences: Sequences, frames: Callable[[], Floats]) -> None:
        super()._measure(sequences, frames)
        self._frames_per_state_ = len(sequences.frames) / self.n_components

    def _positive(self, name: str, shape: tuple[int, ...], default: Floats | float, above: float = 0.0) -> Floats:
        """An attribute or, if it is not set, the setting of that name or the `default`."""
        given = vars(self).get(name, vars(self).get(name.removesuffix("_")))
        try:
            values = np.broadcast_to(
                np.asarray_chkfinite(default if given is None else given, np.float64), shape
            ).copy()
        except ValueError:
            raise ValueError(
                f"{name.strip('_')} must be finite, and one number or an array of shape {shape}."
            ) from None
        if (wrong := values <= above).any():
            raise ValueError(f"{place(name.strip('_'), wrong)} is {values[wrong][0]:g}; it must be above {above:g}.")
        return values

    def _training_model(self) -> Model:
        model, states = self._model()[0], self.n_components
        if (own := model.transitions).moves or own.is_stationary or own.constraints or model.stays:
            raise ValueError("A variational model takes no covariates, durations, constraints or stationary start.")
        transitions = DirichletTransitions(
            own.start,
            own.matrix,
            own.may_end,
            own.learn,
            self._positive("startprob_prior_", (states,), 1 / states),
            self._positive("transmat_prior_", (states, states), 1 / states),
            start_total=self._positive("_start_total_", (1,), states).item(),
            totals=self._positive("_transition_totals_", (states, 1), self._frames_per_state_ + states),
        )
        return Model(transitions, self._variational_emission(), model.learn_emission)

    def _chain_attributes(self, model: Model) -> dict[str, Any]:
        own = model.transitions
        assert isinstance(own, DirichletTransitions)
        priors = {"startprob_prior_": own.start_pseudo_counts, "transmat_prior_": own.pseudo_counts}
        return (
            super()._chain_attributes(model)
            | priors
            | {"_start_total_": np.array([own.start_total]), "_transition_totals_": own.totals}
        )
