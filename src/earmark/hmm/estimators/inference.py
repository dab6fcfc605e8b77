"""The questions about states and likelihoods that every estimator answers.

`X` is an array or data frame of (frames, features), with `lengths` if it holds several sequences end to end,
or else a list or a source of sequences. NaN marks a missing value. `covariates` has a row for each frame.
"""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import Array, Floats, Ints
from earmark.hmm import engine
from earmark.hmm.engine import BestPaths, Sequences
from earmark.hmm.estimators.fitting import Fitting
from earmark.hmm.estimators.inputs import as_sequences
from earmark.hmm.estimators.labelled import index_of, labelled
from earmark.hmm.estimators.online import OnlineFilter
from earmark.hmm.estimators.settings import Seed, generator


def _total(values: Floats) -> float:
    return float(values[0] if len(values) == 1 else values.sum())


class Inference(Fitting):
    algorithm: str

    def _ask[Answer](
        self, question: Callable[..., Answer], X: Any, lengths: ArrayLike | None, covariates: Any
    ) -> Answer:
        """Call a function of the engine on the data."""
        model, reader = self._model()
        sequences = as_sequences(X, lengths, reader)
        if covariates is not None or model.transitions.moves:
            self._add_covariates(sequences, X, covariates)
        return question(model.chain, sequences, scorer=model.emission)

    def _sequences(self, X: Any, lengths: ArrayLike | None, covariates: Any) -> Sequences:
        return self._ask(lambda _, sequences, scorer: sequences, X, lengths, covariates)  # type: ignore[no-any-return]

    def _add_covariates(self, sequences: Sequences, X: Any, covariates: Any) -> None:
        if sequences.covariates is None:
            sequences.covariates = self._covariate_reader().read(covariates, sequences.bounds, X)

    def _rng(self, random_state: Seed) -> np.random.Generator:
        return generator(self.random_state if random_state is None else random_state)

    def _labels_everything(self) -> bool:
        """Whether the methods that hmmlearn's users know give data frames too."""
        return bool(self.as_frame)

    def _emitted_names(self) -> Sequence[Hashable] | None:
        return vars(self).get("feature_names_in_")

    def _by_frame(self, states: Array, X: Any) -> Any:
        """A path, or each state's probabilities."""
        if not self._labels_everything():
            return states
        return labelled(states, index_of(X), "state" if states.ndim == 1 else range(states.shape[1]))

    def score(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> float:
        """The log-likelihood of all the sequences together; -inf if one is impossible."""
        return _total(self._ask(engine.log_likelihoods, X, lengths, covariates))

    def score_sequences(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> Floats:
        """The log-likelihood of each sequence."""
        return self._ask(engine.log_likelihoods, X, lengths, covariates)

    def score_frames(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> Any:
        """Each frame's log-likelihood, given the frames before it. A low one is an anomaly. End states play no part.

        A frame with nothing to score has NaN. An impossible one has -inf, and the later ones are judged without it.
        """
        sequences, emission = self._sequences(X, lengths, covariates), self._model()[0].emission
        scores = self._ask(engine.predictions, sequences, None, None).log_likelihoods
        for window in sequences.windows():
            scores[window.span][~emission.is_scored(window.frames())] = np.nan
        return labelled(scores, index_of(X), "log_likelihood")

    def score_samples(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> tuple[float, Any]:
        """`score` and `predict_proba` in one pass. An impossible sequence's posteriors are NaN."""
        scores, probabilities = self._ask(engine.posteriors, X, lengths, covariates)
        return _total(scores), self._by_frame(probabilities, X)

    def predict_proba(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> Any:
        """P(state | the frame's whole sequence), as (frames, states)."""
        scores, probabilities = self._ask(engine.posteriors, X, lengths, covariates)
        if _total(scores) == -np.inf:
            engine.require_possible(scores)
        return self._by_frame(probabilities, X)

    def decode(
        self, X: Any, lengths: ArrayLike | None = None, algorithm: str | None = None, *, covariates: Any = None
    ) -> tuple[float, Any]:
        """The most probable path and its log probability: -inf, and states of -1, for an impossible sequence.

        With `algorithm="map"`: each frame's most probable state, and the sum of those states' probabilities.
        """
        if (algorithm := algorithm or self.algorithm) == "viterbi":
            scores, path = self._ask(engine.viterbi, X, lengths, covariates)
            return _total(scores), self._by_frame(path, X)
        if algorithm != "map":
            raise ValueError(f"algorithm must be 'viterbi' or 'map', not {algorithm!r}.")
        posteriors = np.asarray(self.predict_proba(X, lengths, covariates=covariates))
        return float(posteriors.max(axis=1).sum()), self._by_frame(posteriors.argmax(axis=1), X)

    def predict(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> Any:
        """The states that `decode` finds."""
        total, states = (
            self.decode(X, lengths) if covariates is None else self.decode(X, lengths, covariates=covariates)
        )
        if total == -np.inf:
            engine.require_possible(self.score_sequences(X, lengths, covariates=covariates))
        return states

    def best_paths(self, X: Any, k: int, *, covariates: Any = None) -> BestPaths:
        """The `k` most probable paths of one sequence, best first: their log probabilities, and their states."""
        return self._ask(partial(engine.best_paths, count=k), X, None, covariates)

    def filter(self, X: Any, lengths: ArrayLike | None = None, *, covariates: Any = None) -> Any:
        """P(state | the sequence up to this frame), as (frames, states). End states play no part."""
        return self._by_frame(self._ask(engine.filtered, X, lengths, covariates), X)

    def online_filter(self) -> OnlineFilter:
        """A filter that takes a sequence bit by bit, with the parameters as they are now."""
        return OnlineFilter(*self._model(), self._covariate_reader())

    def sample_posterior(
        self,
        X: Any,
        lengths: ArrayLike | None = None,
        n_paths: int = 1,
        random_state: Seed = None,
        *,
        covariates: Any = None,
    ) -> Ints:
        """Draw state paths in proportion to their probability given `X`, as (n_paths, frames)."""
        question = partial(engine.sample_posterior, count=n_paths, seed=self._rng(random_state))
        return self._ask(question, X, lengths, covariates)
