"""The methods that look past the data: forecasts and samples."""

from dataclasses import replace
from typing import Any

import numpy as np

from earmark.arrays import Array, Floats
from earmark.hmm import engine
from earmark.hmm.analysis.forecasts import Forecast, forecast
from earmark.hmm.engine import Filter, Sequences
from earmark.hmm.estimators.inference import Inference
from earmark.hmm.estimators.inputs import as_sequences
from earmark.hmm.estimators.labelled import index_after, index_of, labelled
from earmark.hmm.estimators.settings import Seed, checked_level


class Generating(Inference):
    def _past(self, X: Any, steps: int, covariates: Any, least: int) -> tuple[Array, Floats | None]:
        """The frames of one sequence, and the covariates of those and of `steps` more."""
        if len(sequences := as_sequences(X, None, self._model()[1])) > 1:
            raise ValueError(f"A forecast continues one sequence, but X has {len(sequences)}.")
        if not isinstance(steps, int | np.integer) or steps < least:
            raise ValueError(f"steps must be a whole number from {least} up, not {steps!r}.")
        return sequences.frames[:], self._covariate_reader().read(
            covariates, np.array([0, len(sequences.frames) + steps])
        )

    def forecast(self, X: Any, steps: int = 1, *, covariates: Any = None) -> Any:
        """P(state) at each of the `steps` frames after the one sequence `X`, as (steps, states).

        `covariates` has a row for each frame of `X`, and then one for each step.
        """
        (frames, rows), model = self._past(X, steps, covariates, least=0), self._model()[0]
        past, future = (None, None) if rows is None else np.split(rows, [len(frames)])
        (follower := Filter(model.chain, scorer=model.emission)).skip(replace(Sequences.of(frames), covariates=past))
        index = index_after(index_of(X), steps) if self._labels_everything() else None
        return labelled(follower.forecast(steps, future), index, range(self.n_components))

    def forecast_observations(
        self,
        X: Any,
        steps: int = 1,
        level: float = 0.95,
        *,
        covariates: Any = None,
        regressors: Any = None,
        random_state: Seed = 0,
    ) -> Forecast:
        """Forecast the frames that follow one sequence. The parameters are taken to be right.

        Parameters
        ----------
        X
            The sequence so far.
        steps
            How many frames to forecast.
        level
            The probability that a value falls within its interval.
        covariates
            A row for each frame of `X`, and then one for each step.
        regressors
            A row for each step, if a family has regressors.
        random_state
            For the 20,000 paths that are simulated where a value depends on one that is yet to come.

        Returns
        -------
        Forecast
            Its `mean`, `lower` and `upper` are (steps, columns). They are data frames if `X` is one. An angle's mean is
            a direction, and a column of categories has NaN.
        """
        (frames, rows), (model, reader) = self._past(X, steps, covariates, least=1), self._model()
        whole = replace(Sequences.of(reader.unknown_frames(steps, regressors, frames)), covariates=rows)
        found = forecast(model, whole, steps, checked_level(level), self._rng(random_state))
        return Forecast(*(self._by_column(values, index_after(index_of(X), steps), X) for values in found))

    def _by_column(self, values: Floats, index: Any, X: Any) -> Any:
        names = self._emitted_names()
        if hasattr(X, "to_frame"):  # a series is answered with one
            return labelled(values[:, 0], index, X.name)
        return labelled(values, index, list(range(values.shape[1]) if names is None else names))

    def sample(
        self,
        n_samples: int = 1,
        random_state: Seed = None,
        currstate: int | None = None,
        *,
        n_sequences: int = 1,
        covariates: Any = None,
        regressors: Any = None,
    ) -> tuple[Any, Any]:
        """Draw `n_sequences` sequences of `n_samples` frames, end to end: the frames, and their states.

        `covariates` and `regressors` have `n_samples` rows, which serve every sequence.
        """
        (model, reader), rng = self._model(), self._rng(random_state)
        if n_samples < 1 or n_sequences < 1:
            raise ValueError("n_samples and n_sequences must be at least 1.")
        rows = self._covariate_reader().read(covariates, np.array([0, n_samples]))
        if currstate is not None:
            if not 0 <= currstate < self.n_components:
                raise ValueError(f"currstate must be from 0 to {self.n_components - 1}, not {currstate}.")
            start = np.eye(self.n_components)[currstate]
            model = replace(model, transitions=model.transitions.replaced(start=start, is_stationary=False))
        known, paths = (
            reader.unknown_frames(n_samples, regressors),
            engine.sample_paths(model.chain, n_samples, n_sequences, rng, rows),
        )
        memory = model.emission.state_memory  # before its first frame, a sequence was in its first state
        padded = np.pad(paths, [(0, 0), (memory, 0)], "edge") if memory else paths
        return self._as_given(model.emission.simulate(padded, known, rng), known), paths.ravel()

    def _as_given(self, drawn: Array, known: Floats) -> Any:
        """Frames in the form in which the user gives them. Each sequence also has what was `known`."""
        return drawn
