"""`fit`: which parameters start from a guess, restarts, and keeping the best."""

import copy
import logging
import zlib
from abc import abstractmethod
from collections.abc import Callable, Collection
from functools import cache, partial
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.cluster import spread_map
from earmark.hmm import starting
from earmark.hmm.emissions import Emission
from earmark.hmm.estimators.parameters import Parameters
from earmark.hmm.estimators.settings import Seed, generator
from earmark.hmm.expectation import expect_all_paths, expect_best_path
from earmark.hmm.frames import Streamed
from earmark.hmm.inputs import as_sequences, with_guidance
from earmark.hmm.model import Model
from earmark.hmm.probabilities import checked_rows
from earmark.hmm.sequences import Sequences
from earmark.hmm.starting import Sample
from earmark.hmm.training import ConvergenceMonitor, Workload, train

_log = logging.getLogger("earmark.hmm")
_EXPECTATIONS = {"baum-welch": expect_all_paths, "viterbi": expect_best_path}


def _fingerprint(value: Any) -> int:
    return id(value) if isinstance(value, Emission) else zlib.crc32(np.asarray(value, np.float64).tobytes())


class Fitting(Parameters):
    init_params: str | None
    random_state: Seed
    n_iter: int
    tol: float
    verbose: bool
    monitor_: ConvergenceMonitor
    # What the last `fit` left in each attribute, and how many parameters it was free to adjust.
    _fitted: tuple[dict[str, int], int] = {}, 0
    _begun_by_hand: Collection[str] = ()  # a second fit must not throw these away either

    @abstractmethod
    def _guess(self, sample: Sample, rng: np.random.Generator, thorough: bool) -> dict[str, Any]:
        """Starting values for all of the family's attributes."""

    def _measure(self, sequences: Sequences, sample: Callable[[], Sample]) -> None:
        """Note whatever the family needs to know about the data."""

    def _remember(self, arguments: dict[str, Any]) -> None:
        super()._remember(arguments)
        self.monitor_ = ConvergenceMonitor(self.tol, self.n_iter, self.verbose)

    def fit(
        self, X: Any, lengths: ArrayLike | None = None, *, weights: ArrayLike | None = None, states: Any = None
    ) -> Self:
        """Estimate the parameters named in `params`. If this fails, the model stays as it was.

        `weights` says how many times each sequence counts. `states` gives each frame's state, or -1 if unknown.
        """
        self._choice("implementation", "log", "scaling")
        draft = copy.copy(self)
        for name in self._to_guess():
            vars(draft).pop(name, None)
        draft._begun_by_hand = list(draft._fingerprints()) if self.init_params is None else ()
        sequences = as_sequences(X, lengths, draft._columns())
        sequences = with_guidance(sequences, self._whole_number("n_components", 1), weights, states)
        starts = draft._starts(sequences)
        workload = Workload(sequences, starts[0].chunk_frames, _EXPECTATIONS[self._choice("training", *_EXPECTATIONS)])
        new_monitor = partial(type(self.monitor_), self.tol, self._whole_number("n_iter", 0), self.verbose)

        def run(start: Model) -> tuple[float, Model, ConvergenceMonitor]:
            model = train(start, workload, monitor := new_monitor())
            return workload.expect(model).log_likelihood + model.log_prior() if len(starts) > 1 else 0, model, monitor

        # Restarts that share a stream, or shards on a cluster, take turns; each then has every core.
        mapper = map if workload.is_remote or isinstance(sequences.frames, Streamed) else spread_map
        _, model, draft.monitor_ = max(mapper(run, starts), key=itemgetter(0))
        draft._adopt(model)
        draft._fitted = draft._fingerprints(), starts[0].n_parameters()
        vars(self).update(vars(draft), _built=None)
        return self

    def _fingerprints(self) -> dict[str, int]:
        return {name: _fingerprint(vars(self)[name]) for name in self._LETTERS.values() if name in vars(self)}

    def _to_guess(self) -> list[str]:
        """The attributes that `fit` starts afresh."""
        by_hand = [name for name, mark in self._fingerprints().items() if mark != self._fitted[0].get(name)]
        if self.init_params is None:
            if by_hand:
                _log.warning(
                    "fit starts from the %s that you set. Name a parameter in init_params and it will be overwritten "
                    "instead; init_params='' keeps them all, without this message.",
                    ", ".join(name.lstrip("_") for name in by_hand),
                )
            return [name for name in self._LETTERS.values() if name not in (*by_hand, *self._begun_by_hand)]
        named = [name for letter, name in self._LETTERS.items() if letter in self.init_params]
        for name in named:
            if name in by_hand:
                _log.warning("The %s that you set will be overwritten, because init_params names it.", name.lstrip("_"))
        return named

    def _starts(self, sequences: Sequences) -> list[Model]:
        """One model for each restart, with every attribute that is not set filled by a guess."""
        states, missing = self.n_components, [name for name in self._LETTERS.values() if name not in vars(self)]

        @cache
        def allowed() -> Any:
            if "transmat_" not in missing:
                return checked_rows("transmat_", self.transmat_, (states, states)) > 0
            return np.ones((states, states), np.bool_) if (moves := self._allowed_moves()) is None else moves

        @cache
        def sample() -> Sample:
            return Sample.of(sequences, states if starting.is_left_to_right(allowed()) else 0)

        def start(thorough: bool, rng: np.random.Generator) -> Model:
            guesses = {"startprob_": starting.first_start(allowed())}
            guesses["transmat_"] = starting.first_transitions(allowed(), sequences, rng)
            if set(missing) - guesses.keys():
                guesses |= self._guess(sample().ordered, rng, thorough)
            vars(guessed := copy.copy(self)).update({name: guesses[name] for name in missing})
            return guessed._model()[0]

        self._measure(sequences, sample)
        restarts = self._whole_number("n_init", 1)
        if not missing:
            return [self._model()[0]]
        rng = generator(self.random_state)
        return [start(number == 0, rng) for number in range(restarts)]

    def n_parameters(self) -> int:
        """How many free parameters `params` names. Zeros that training started from do not count."""
        model = self._model()[0]
        return self._fitted[1] if self._fitted[0] == self._fingerprints() else model.n_parameters()
