"""The methods that every estimator has.

`X` is an array or data frame of (frames, features), with `lengths` if it holds several sequences end to end,
or else a list or a source of sequences. NaN marks a missing value.
"""

from collections.abc import Callable
from functools import partial
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints
from earmark.checks import checked_rows
from earmark.hmm import engine
from earmark.hmm.engine import Chain, Sequences
from earmark.hmm.estimators import storage
from earmark.hmm.estimators.fitting import Fitting
from earmark.hmm.estimators.inputs import as_sequences
from earmark.hmm.estimators.online import OnlineFilter
from earmark.hmm.estimators.settings import Seed, generator

Answer = TypeVar("Answer")


def _total(values: Floats) -> float:
    return float(values[0] if len(values) == 1 else values.sum())


class BaseHMM(Fitting):
    """What every estimator can do. To add a family, subclass `Emission` and give it to `HMM`."""

    algorithm: str

    def _ask(self, question: Callable[..., Answer], X: Any, lengths: ArrayLike | None) -> Answer:
        """Call a function of the engine on the data."""
        model, reader = self._model()
        return question(model.transitions.chain, as_sequences(X, lengths, reader), scorer=model.emission)

    def _sequences(self, X: Any, lengths: ArrayLike | None) -> Sequences:
        return as_sequences(X, lengths, self._model()[1])

    def score(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all the sequences together; -inf if one is impossible."""
        return _total(self._ask(engine.log_likelihoods, X, lengths))

    def score_sequences(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """The log-likelihood of each sequence."""
        return self._ask(engine.log_likelihoods, X, lengths)

    def score_samples(self, X: Any, lengths: ArrayLike | None = None) -> tuple[float, Floats]:
        """`score` and `predict_proba` in one pass. An impossible sequence's posteriors are NaN."""
        scores, probabilities = self._ask(engine.posteriors, X, lengths)
        return _total(scores), probabilities

    def predict_proba(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """P(state | the frame's whole sequence), as (frames, states)."""
        scores, probabilities = self._ask(engine.posteriors, X, lengths)
        if _total(scores) == -np.inf:
            engine.require_possible(scores)
        return probabilities

    def decode(self, X: Any, lengths: ArrayLike | None = None, algorithm: str | None = None) -> tuple[float, Ints]:
        """The most probable path and its log probability: -inf, and states of -1, for an impossible sequence.

        With `algorithm="map"`: each frame's most probable state, and the sum of those states' probabilities.
        """
        if (algorithm := algorithm or self.algorithm) == "viterbi":
            scores, path = self._ask(engine.viterbi, X, lengths)
            return _total(scores), path
        if algorithm != "map":
            raise ValueError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}.")
        posteriors = self.predict_proba(X, lengths)
        return float(posteriors.max(axis=1).sum()), posteriors.argmax(axis=1)

    def predict(self, X: Any, lengths: ArrayLike | None = None) -> Ints:
        """The states that `decode` finds."""
        total, states = self.decode(X, lengths)
        if total == -np.inf:
            engine.require_possible(self.score_sequences(X, lengths))
        return states

    def filter(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """P(state | the sequence up to this frame), as (frames, states). End states play no part."""
        return self._ask(engine.filtered, X, lengths)

    def online_filter(self) -> OnlineFilter:
        """A filter that takes a sequence bit by bit, with the parameters as they are now."""
        return OnlineFilter(*self._model())

    def forecast(self, X: Any, steps: int = 1) -> Floats:
        """P(state) at each of the `steps` frames after the one sequence `X`, as (steps, states)."""
        sequences, follower = self._sequences(X, None), self.online_filter()
        if len(sequences) > 1:
            raise ValueError(f"forecast continues one sequence, but X has {len(sequences)}.")
        follower.push(sequences.frames[:])
        return follower.forecast(steps)

    def sample(
        self, n_samples: int = 1, random_state: Seed = None, currstate: int | None = None, *, n_sequences: int = 1
    ) -> tuple[Array, Ints]:
        """Draw `n_sequences` sequences of `n_samples` frames, end to end: the frames, and their states."""
        model = self._model()[0]
        chain, rng = model.chain, generator(self.random_state if random_state is None else random_state)
        if n_samples < 1 or n_sequences < 1:
            raise ValueError("n_samples and n_sequences must be at least 1.")
        if currstate is not None:
            if not 0 <= currstate < self.n_components:
                raise ValueError(f"currstate must be from 0 to {self.n_components - 1}, not {currstate}.")
            chain = Chain(np.arange(self.n_components) == currstate, chain.transitions, chain.may_end)
        states = engine.sample_paths(chain, n_samples, n_sequences, rng).ravel()
        return self._as_given(model.emission.sample(states, rng)), states

    def _as_given(self, frames: Array) -> Array:
        """Frames in the form in which the user gives them."""
        return frames

    def sample_posterior(
        self, X: Any, lengths: ArrayLike | None = None, n_paths: int = 1, random_state: Seed = None
    ) -> Ints:
        """Draw state paths in proportion to their probability given `X`, as (n_paths, frames)."""
        rng = generator(self.random_state if random_state is None else random_state)
        return self._ask(partial(engine.sample_posterior, count=n_paths, seed=rng), X, lengths)

    def aic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.n_parameters() - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better. Frames that are wholly missing do not count."""
        sequences = self._sequences(X, lengths)
        observed = sum(np.count_nonzero(~np.isnan(window.frames()).all(axis=1)) for window in sequences.windows())
        return self.n_parameters() * float(np.log(max(observed, 1))) - 2 * self.score(sequences)

    def get_stationary_distribution(self) -> Floats:
        """The long-run share of time in each state. If that depends on the start, it is from `startprob_`."""
        self._require("transmat_")
        states = self._whole_number("n_components", 1)
        start = checked_rows("startprob_", getattr(self, "startprob_", np.full(states, 1 / states)), (states,))
        return engine.stationary(Chain(start, checked_rows("transmat_", self.transmat_, (states, states))))

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings and parameters to one file, which replaces only a saved HMM. `hmm.load` reads it."""
        storage.save(self, path)
