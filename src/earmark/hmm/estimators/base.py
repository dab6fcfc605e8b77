"""The methods that every estimator has.

`X` is an array or data frame of (frames, features), with `lengths` if it holds several sequences end to end,
or else a list or a source of sequences. NaN marks a missing value.
"""

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints
from earmark.hmm import inference
from earmark.hmm.chain import Chain
from earmark.hmm.emissions import Categorical
from earmark.hmm.estimators.fitting import Fitting
from earmark.hmm.estimators.settings import Seed, generator
from earmark.hmm.inputs import as_sequences
from earmark.hmm.model import Model
from earmark.hmm.online import OnlineFilter
from earmark.hmm.probabilities import checked_rows
from earmark.hmm.sequences import Sequences, bounds_of


class BaseHMM(Fitting):
    algorithm: str

    def _with(self, X: Any, lengths: ArrayLike | None) -> tuple[Model, Sequences]:
        model, columns = self._model()
        return model, as_sequences(X, lengths, columns)

    def score(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """The log-likelihood of all the sequences together; -inf if one is impossible."""
        return inference.score(*self._with(X, lengths))[0]

    def score_sequences(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """The log-likelihood of each sequence."""
        return inference.score(*self._with(X, lengths))[1]

    def score_samples(self, X: Any, lengths: ArrayLike | None = None) -> tuple[float, Floats]:
        """`score` and `predict_proba` in one pass. An impossible sequence's posteriors are NaN."""
        return inference.posteriors(*self._with(X, lengths))

    def predict_proba(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """P(state | the frame's whole sequence), as (frames, states)."""
        total, posteriors = inference.posteriors(*self._with(X, lengths))
        if total == -np.inf:
            inference.require_possible(self.score_sequences(X, lengths))
        return posteriors

    def decode(self, X: Any, lengths: ArrayLike | None = None, algorithm: str | None = None) -> tuple[float, Ints]:
        """The most probable path and its log probability: -inf, and states of -1, for an impossible sequence.

        With `algorithm="map"`: each frame's most probable state, and the sum of those states' probabilities.
        """
        if (algorithm := algorithm or self.algorithm) == "viterbi":
            return inference.viterbi(*self._with(X, lengths))
        if algorithm != "map":
            raise ValueError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}.")
        posteriors = self.predict_proba(X, lengths)
        return float(posteriors.max(axis=1).sum()), posteriors.argmax(axis=1)

    def predict(self, X: Any, lengths: ArrayLike | None = None) -> Ints:
        """The states that `decode` finds."""
        total, states = self.decode(X, lengths)
        if total == -np.inf:
            inference.require_possible(self.score_sequences(X, lengths))
        return states

    def filter(self, X: Any, lengths: ArrayLike | None = None) -> Floats:
        """P(state | the sequence up to this frame), as (frames, states). End states play no part."""
        return inference.filtered(*self._with(X, lengths))

    def online_filter(self) -> OnlineFilter:
        """A filter that takes a sequence bit by bit, with the parameters as they are now."""
        return OnlineFilter(*self._model())

    def forecast(self, X: Any, steps: int = 1) -> Floats:
        """P(state) at each of the `steps` frames after the one sequence `X`, as (steps, states)."""
        sequences, follower = self._with(X, None)[1], self.online_filter()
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
            chain = replace(chain, start=np.eye(self.n_components)[currstate])
        if chain.may_end is None:
            states = chain.walk(n_samples, n_sequences, rng)
        else:  # paths that end where they must are the posterior of a sequence that says nothing
            blank = Sequences(np.zeros((n_samples, 1), np.int64), bounds_of([n_samples]))
            mute = Model(chain, Categorical(np.ones((self.n_components, 1))))
            states = inference.draw_paths(mute, blank, n_sequences, rng).ravel()
        return model.emission.sample(states, rng), states

    def sample_posterior(
        self, X: Any, lengths: ArrayLike | None = None, n_paths: int = 1, random_state: Seed = None
    ) -> Ints:
        """Draw state paths in proportion to their probability given `X`, as (n_paths, frames)."""
        rng = generator(self.random_state if random_state is None else random_state)
        return inference.draw_paths(*self._with(X, lengths), n_paths, rng)

    def aic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """Akaike's information criterion; lower is better."""
        return 2 * self.n_parameters() - 2 * self.score(X, lengths)

    def bic(self, X: Any, lengths: ArrayLike | None = None) -> float:
        """The Bayesian information criterion; lower is better."""
        model, sequences = self._with(X, lengths)
        return self.n_parameters() * float(np.log(len(sequences.frames))) - 2 * inference.score(model, sequences)[0]

    def get_stationary_distribution(self) -> Floats:
        """The long-run share of time in each state. If that depends on the start, it is from `startprob_`."""
        self._require("transmat_")
        states = self._whole_number("n_components", 1)
        start = checked_rows("startprob_", getattr(self, "startprob_", np.full(states, 1 / states)), (states,))
        return Chain(start, checked_rows("transmat_", self.transmat_, (states, states))).stationary()

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings and parameters to one file, with no pickle. `earmark.hmm.load` reads it."""
        from earmark.hmm.estimators.storage import save  # which imports the subclasses

        save(self, path)
