"""The attributes and settings that say how states follow each other."""

from typing import Any

import numpy as np

from earmark.arrays import Array, Bools, Floats, normalised
from earmark.checks import checked_array, checked_rows, place
from earmark.hmm.engine import Sequences
from earmark.hmm.estimators.covariates import measure_covariates, read_covariates
from earmark.hmm.estimators.reading import Reader
from earmark.hmm.estimators.settings import Settings
from earmark.hmm.families import Family
from earmark.hmm.training.model import Model
from earmark.hmm.transitions import Constraints, DrivenTransitions, FixedTransitions, Stays
from earmark.hmm.transitions.topology import even_start, is_connected, left_to_right, without_stays


class ChainParameters(Settings):
    n_components: int
    params: str
    startprob_: Floats
    transmat_: Floats
    transmat_slopes_: Floats
    covariate_means_: Floats
    covariate_names_in_: Array
    durations_: Family
    _covariate_scales_: Floats  # while it trains

    @property
    def _is_stationary(self) -> bool:
        return self._choice("start", "estimated", "stationary") == "stationary"

    def _transitions(self) -> FixedTransitions:
        states = self._whole_number("n_components", 1)
        matrix, constraints = checked_rows("transmat_", self.transmat_, (states, states)), self._constraints()
        start = matrix[0] if self._is_stationary else checked_rows("startprob_", self.startprob_, (states,))
        if (allowed := self._allowed_moves()) is not None and (wrong := (matrix > 0) & ~allowed).any():
            raise ValueError(f"{place('transmat_', wrong)} is not zero, but the topology forbids that move.")
        if constraints and (wrong := abs(constraints.imposed(matrix) - matrix) > 1e-6).any():
            raise ValueError(f"{place('transmat_', wrong)} is not as transmat_constraints has it.")
        priors = (
            self._prior("startprob_prior", start.shape, 1.0) - 1,
            self._prior("transmat_prior", matrix.shape, 1.0) - 1,
        )
        fixed = FixedTransitions(start, matrix, self._may_end(), self.params, *priors, self._is_stationary, constraints)
        return self._driven(fixed) if "transmat_slopes_" in vars(self) else fixed

    def _driven(self, fixed: FixedTransitions) -> DrivenTransitions:
        if fixed.constraints:
            raise ValueError("transmat_constraints cannot go with covariates. A topology can still forbid moves.")
        slopes = checked_array("transmat_slopes_", self.transmat_slopes_, (*fixed.matrix.shape, None))
        means = vars(self).get("covariate_means_", np.zeros(shape := slopes.shape[2:]))
        scales = vars(self).get("_covariate_scales_", np.ones(shape))
        return DrivenTransitions.like(fixed, slopes, checked_array("covariate_means_", means, shape), scales)

    def _stays(self, matrix: Floats) -> Stays | None:
        if self.durations is None:
            if "durations_" in vars(self):
                raise ValueError("durations_ is set, so durations must name its family, as in durations=Poisson().")
            return None
        if self._is_stationary:
            raise ValueError("start='stationary' cannot go with durations: a sequence begins with a new stay.")
        if (wrong := np.diag(np.diagonal(matrix) % 1 > 0)).any():
            raise ValueError(f"{place('transmat_', wrong)} must be 0, as durations says how long a state lasts.")
        return Stays.of(self.durations, vars(self).get("durations_", self.durations), matrix)

    def _learn_covariates(self, given: Any, sequences: Sequences, X: Any) -> None:
        """Give the training data their covariates, and start the slopes at zero unless they are set."""
        if "transmat_slopes_" in vars(self):
            names = vars(self).get("covariate_names_in_")
            reader = Reader(np.shape(self.transmat_slopes_)[-1], None if names is None else list(names))
        else:
            reader = Reader(is_learning=True)
            for name in "covariate_names_in_", "covariate_means_":
                vars(self).pop(name, None)
        rows = sequences.covariates
        if given is not None:
            rows = read_covariates(given, sequences.bounds, reader, self._is_stationary, X)
        if rows is None:
            if not reader.is_learning:
                raise ValueError("transmat_slopes_ is set, so fit needs covariates.")
            return
        self._covariate_scales_, means = measure_covariates(rows, reader.names)
        sequences.covariates = np.where(np.isnan(rows), means, rows)
        if reader.names:
            self.covariate_names_in_ = np.fromiter(reader.names, object)
        if reader.is_learning:
            self.transmat_slopes_ = np.zeros((self.n_components, self.n_components, len(means)))
            self.covariate_means_ = means

    def _chain_attributes(self, model: Model) -> dict[str, Any]:
        """The inverse of `_transitions` and `_stays`."""
        own = model.transitions
        found: dict[str, Any] = {"startprob_": own.start, "transmat_": own.matrix}
        if isinstance(own, DrivenTransitions):
            found |= {"transmat_slopes_": own.slopes, "covariate_means_": own.centres}
        return found | ({"durations_": model.stays.family} if model.stays else {})

    def _chain_placeholders(self) -> dict[str, Any]:
        shape = (self._whole_number("n_components", 1),) * 2
        if "transmat_" in vars(self):
            matrix = checked_rows("transmat_", self.transmat_, shape)
        else:
            allowed = np.ones(shape, np.bool_) if (moves := self._allowed_moves()) is None else moves
            if self.durations is not None:
                allowed = without_stays(allowed)
            matrix = own.imposed(normalised(allowed)) if (own := self._constraints()) else normalised(allowed)
        if self._is_stationary and not is_connected(matrix > 0):
            raise ValueError("To train with start='stationary', every state must be able to reach every other.")
        durations = {} if self.durations is None else {"durations_": Stays.broad(self.durations, len(matrix))}
        return {"startprob_": even_start(matrix > 0), "transmat_": matrix, **durations}

    def _constraints(self) -> Constraints | None:
        given = self.transmat_constraints
        return None if given is None else Constraints(given, self.n_components)

    def _allowed_moves(self) -> Bools | None:
        """None if the topology allows every move."""
        states = self._whole_number("n_components", 1)
        if isinstance(self.topology, str):
            if self._choice("topology", "full", "left-to-right") == "full":
                return None
            return left_to_right(states, self._whole_number("skips", 0))
        allowed = checked_array("topology", self.topology, (states, states), least=0) > 0
        if (stuck := ~allowed.any(axis=1)).any():
            raise ValueError(f"{place('topology', stuck)} allows no move; let that state at least stay.")
        return allowed

    def _may_end(self) -> Bools | None:
        if self.end_states is None:
            return None
        may_end = np.zeros(self.n_components, np.bool_)
        try:
            may_end[np.atleast_1d(self.end_states)] = True
        except IndexError:
            raise ValueError(f"end_states must list states from 0 to {len(may_end) - 1}: {self.end_states}.") from None
        return may_end
