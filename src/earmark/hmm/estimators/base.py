"""The methods that every estimator has. These judge and describe a model, and the rest are inherited."""

import copy
from collections.abc import Hashable, Sequence
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Floats, normalised
from earmark.checks import checked_rows
from earmark.hmm import engine
from earmark.hmm.analysis.ordering import reordered
from earmark.hmm.analysis.residuals import pseudo_residuals
from earmark.hmm.analysis.summary import Summary
from earmark.hmm.analysis.uncertainty import log_likelihood, uncertainty
from earmark.hmm.engine import Chain, Sequences
from earmark.hmm.estimators import storage
from earmark.hmm.estimators.generating import Generating
from earmark.hmm.estimators.inputs import with_guidance
from earmark.hmm.estimators.labelled import index_of
from earmark.hmm.estimators.settings import Seed, checked_level, generator


class BaseHMM(Generating):
    """What every estimator can do. To add a family, subclass `Emission` and give it to `HMM`."""

    def aic(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.n_parameters() - 2 * self.score(self._sequences(X, lengths, covariates))

    def bic(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> float:
        """The Bayesian information criterion; lower is better. Frames with nothing to score do not count."""
        sequences = self._sequences(X, lengths, covariates)
        return self.n_parameters() * float(np.log(max(self._count_scored(sequences), 1))) - 2 * self.score(sequences)

    def _count_scored(self, sequences: Sequences) -> float:
        is_scored = np.concatenate([self._model()[0].emission.is_scored(each.frames()) for each in sequences.windows()])
        counts = np.add.reduceat(is_scored, sequences.bounds[:-1], dtype=np.float64)
        return float(counts.sum() if sequences.weights is None else counts @ sequences.weights)

    def summary(
        self,
        X: Any = None,
        lengths: ArrayLike | None = None,
        *,
        covariates: Any = None,
        weights: ArrayLike | None = None,
        states: Any = None,
        level: float = 0.95,
    ) -> Summary:
        """List the parameters and, given the training data, their standard errors and intervals.

        Parameters
        ----------
        X, lengths, covariates, weights, states
            What `fit` was given. A model does not keep its data.
        level
            The confidence level of the intervals.

        Returns
        -------
        Summary
            It prints as a table, and has the figures as arrays.
        """
        model, count, found = self._model()[0], self.n_parameters(), None
        facts = [f"{type(self).__name__} with {self.n_components} states and {count} free parameters"]
        if X is None:
            facts.append("For standard errors and the log-likelihood, give summary the data.")
        else:
            sequences = with_guidance(self._sequences(X, lengths, covariates), self.n_components, weights, states)
            score, frames = log_likelihood(model, sequences), self._count_scored(sequences)
            criteria = f"AIC {2 * count - 2 * score:.3f}, BIC {count * np.log(max(frames, 1)) - 2 * score:.3f}"
            facts.append(f"Log-likelihood {score:.3f}, {criteria}, from {frames:,.10g} frames")
            found = uncertainty(model, sequences)
        return Summary.of(model.named_parameters(), self._axis_labels(), facts, found, checked_level(level))

    def _axis_labels(self) -> dict[str, Sequence[Hashable]]:
        own = vars(self)
        features, symbols = own.get("feature_names_in_"), own.get("symbols_")
        labels = {
            "states": [f"to {state}" for state in range(self.n_components)],
            "features": features,
            "symbols": features if symbols is None and self._columns() != 1 else symbols,
            "covariates": own.get("covariate_names_in_"),
        }
        return {axis: list(names) for axis, names in labels.items() if names is not None}

    def pseudo_residuals(
        self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None, random_state: Seed = None
    ) -> Any:
        """Find how far each value lies from what the frames before it predict, in standard deviations.

        Parameters
        ----------
        X, lengths, covariates
            As for `score`.
        random_state
            A count or a category spans a stretch of probability. With None it is put in the middle of that, and with
            a seed at a random point.

        Returns
        -------
        ndarray or DataFrame
            Shape (frames, columns), with NaN for a value that is not scored. If the model is right, a column's
            residuals are independent and standard normal; those of counts and categories only with a seed.
        """
        rng = None if random_state is None else generator(random_state)
        return self._by_column(
            pseudo_residuals(self._model()[0], self._sequences(X, lengths, covariates), rng), index_of(X), X
        )

    def transition_matrices(self, covariates: Any) -> Floats:
        """The transition matrix that each row of `covariates` gives, as (rows, states, states)."""
        rows = self._covariate_reader().read(covariates, np.array([0, len(covariates)]), has_begun=True)
        moves = self._model()[0].transitions.moves
        assert rows is not None and moves
        return np.exp(moves.log_matrices(rows)).transpose(2, 0, 1)

    def get_stationary_distribution(self) -> Floats:
        """The long-run share of time in each state. If that depends on the start, it is from `startprob_`.

        Any covariates are taken to stay at `covariate_means_`.
        """
        self._require("transmat_")
        states = self._whole_number("n_components", 1)
        start = checked_rows("startprob_", getattr(self, "startprob_", np.full(states, 1 / states)), (states,))
        shares = engine.stationary(Chain(start, matrix := checked_rows("transmat_", self.transmat_, (states, states))))
        return normalised(shares * stays.means()) if (stays := self._stays(matrix)) else shares

    def reorder_states(self, order: ArrayLike) -> Self:
        """Renumber the states, so that the present state `order[i]` becomes state `i`."""
        if sorted(np.ravel(order).tolist()) != list(range(self.n_components)):
            raise ValueError(f"order must list each state from 0 to {self.n_components - 1} once, not {order!r}.")
        if (model := reordered(self._training_model(), np.ravel(order).astype(np.int64))) is None:
            raise ValueError("The end states or the priors tell these states apart, so they cannot change places.")
        (draft := copy.copy(self))._adopt(model)
        draft._model()  # which refuses an order that the topology or a tie does not allow
        if self._fitted_[0] == self._fingerprints():
            draft._fitted_ = draft._fingerprints(), self._fitted_[1]
        self.__dict__ = vars(draft)
        return self

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings and parameters to one file, which replaces only a saved HMM. `hmm.load` reads it."""
        storage.save(self, path)
