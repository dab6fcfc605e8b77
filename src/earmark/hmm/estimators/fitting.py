"""`fit`, and the settings that steer it."""

import copy
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from operator import itemgetter
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from earmark.arrays import normalised
from earmark.cluster import spread_map
from earmark.hmm import engine
from earmark.hmm.analysis.ordering import in_order
from earmark.hmm.engine import FrameError, Sequences
from earmark.hmm.estimators.guessing import Guessing
from earmark.hmm.estimators.inputs import as_sequences, with_guidance
from earmark.hmm.training.em import Step, train
from earmark.hmm.training.model import Model
from earmark.hmm.training.search import sample_size, search
from earmark.hmm.training.starts import Starts
from earmark.hmm.training.stopping import MOST_ITERATIONS, ConvergenceMonitor, ConvergenceWarning, restarted
from earmark.hmm.training.workload import Workload

_MONITORED = "tol", "n_iter", "verbose"
_USUAL_TOLERANCE = 1e-2  # hmmlearn's
_FEWEST_FOR_A_SEARCH = 50  # iterations: whoever asks for fewer wants a quick fit
_UNSEEN_STARTS = 0.004  # of one sequence, shared among the states. It costs that many nats


class Fitting(Guessing):
    startprob_prior: ArrayLike | None
    n_iter: int | None
    tol: float | None
    verbose: bool
    monitor_: ConvergenceMonitor
    _learned_format_: Mapping[str, Any] = {}

    def __post_init__(self) -> None:
        self.monitor_ = ConvergenceMonitor(self.tol, self.n_iter, self.verbose)

    def __setattr__(self, name: str, value: Any) -> None:
        """The estimator and its monitor agree on the settings that they share, whichever was set last."""
        if "monitor_" not in vars(self):  # it is being constructed
            return object.__setattr__(self, name, value)
        if name == "monitor_":
            vars(self).update({shared: getattr(_checked_monitor(value), shared) for shared in _MONITORED})
        elif name in _MONITORED:
            setattr(self.monitor_, name, value)
        return super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        vars(clone := super().__sklearn_clone__())["monitor_"] = restarted(self.monitor_)
        return clone

    def fit(
        self,
        X: Any,
        lengths: ArrayLike | None = None,
        *,
        weights: ArrayLike | None = None,
        states: Any = None,
        covariates: Any = None,
    ) -> Self:
        """Estimate the parameters that `params` names. If this fails, the model stays as it was.

        Parameters
        ----------
        X
            An array or data frame of (frames, features), or a list or a source of sequences. NaN is a missing value.
        lengths
            Of the sequences, if one array holds several.
        weights
            Shape (sequences,). How many times each sequence counts.
        states
            Each frame's state, or -1 where it is unknown.
        covariates
            Shape (frames, covariates). Row `t` drives the move into frame `t`, by a multinomial logit. It may also
            be the names of columns of `X`.

        Returns
        -------
        self

        Raises
        ------
        ValueError
            If a setting, a parameter or a frame is wrong. The message names the place.

        Warns
        -----
        ConvergenceWarning
            If the iterations run out.
        """
        draft = copy.copy(self)
        vars(draft).update({shared: getattr(self.monitor_, shared) for shared in _MONITORED})
        draft._check_settings()
        missing = draft._forget_guessable()
        is_begun = draft._is_anchored() or bool(draft._fingerprints())  # then the user has said where to start
        sequences = with_guidance(draft._read_afresh(X, lengths), self.n_components, weights, states)
        draft._learn_covariates(covariates, sequences, X)
        template, starts_on = draft._starts(sequences, missing)
        workload = Workload(sequences, template, self.training == "viterbi")
        try:
            firsts = draft._first_guesses(starts_on, template, workload, is_begun) if missing else [template]
        except FrameError:  # in the sample, where its place means nothing to the user
            engine.log_likelihoods(template.chain, sequences, scorer=template.emission)
            raise
        model, monitor = draft._best_run(firsts, workload)
        if "startprob_" in missing and "s" in self.params and self.startprob_prior is None:
            model = _with_unseen_starts(model, template, len(sequences))
        model = replace(model, emission=model.emission.settled())
        draft._adopt(model if is_begun or states is not None else in_order(model, template))
        for scaffold in "_measured_", "_covariate_scales_":
            vars(draft).pop(scaffold, None)
        draft._fitted_ = draft._fingerprints(), template.n_parameters()
        _warn_if_unfinished(monitor)
        vars(self.monitor_).update(vars(monitor))
        self.__dict__ = vars(draft)
        return self

    def _check_settings(self) -> None:
        self._whole_number("n_components", 1)
        self._choice("implementation", "log", "scaling")
        self._choice("training", "baum-welch", "viterbi")
        for name, least in ("n_iter", 0), ("n_init", 1):
            if getattr(self, name) is not None:
                self._whole_number(name, least)
        for name, letters in ("params", self.params), ("init_params", self.init_params or ""):
            if unknown := set(letters) - self._LETTERS.keys():
                known = ", ".join(f"{letter!r} for {each.lstrip('_')}" for letter, each in self._LETTERS.items())
                raise ValueError(f"{name} has the letter {min(unknown)!r}, and may have only {known}.")

    def _read_afresh(self, X: Any, lengths: ArrayLike | None) -> Sequences:
        """Learn the columns' names and the symbols, unless the user has set them or the emissions stay as they are."""
        for name, value in self._learned_format_.items():
            if not self._is_anchored() and vars(self).get(name) is value:
                delattr(self, name)
        reader = self._reader()
        reader.is_learning = True
        sequences = as_sequences(X, lengths, reader)
        if reader.settle():
            sequences = as_sequences(X, lengths, reader)
        learned = {name: own for name, own in reader.learned().items() if name not in vars(self)}
        vars(self).update(learned, _learned_format_={**self._learned_format_, **learned})
        return sequences

    def _first_guesses(
        self, starts_on: Callable[[int], Starts], template: Model, workload: Workload, is_begun: bool
    ) -> list[Model]:
        is_hurried = self.n_iter is not None and self.n_iter < _FEWEST_FOR_A_SEARCH
        if self.n_init is None and not (is_hurried or is_begun):
            return [search(starts_on, template, workload)]
        starts = starts_on(sample_size(workload.frames, template))
        return [starts.fresh(number) for number in range(self.n_init or 1)]

    def _best_run(self, firsts: list[Model], workload: Workload) -> tuple[Model, ConvergenceMonitor]:
        blank = self.monitor_

        def run(first: Model) -> tuple[float, Model, ConvergenceMonitor]:
            model = train(first, workload, monitor := restarted(blank))
            return Step.of(model, workload).merit if len(firsts) > 1 else 0, model, monitor

        runs = map(run, firsts) if workload.takes_turns or len(firsts) == 1 else spread_map(run, firsts)
        return max(runs, key=itemgetter(0))[1:]


def _checked_monitor(monitor: Any) -> Any:
    if not all(hasattr(monitor, name) for name in (*_MONITORED, "report", "history")):
        raise TypeError(f"monitor_ must be a ConvergenceMonitor, not {monitor!r}.")
    if getattr(type(monitor), "converged", None) is not ConvergenceMonitor.converged:  # its own rule needs numbers
        monitor.tol = _USUAL_TOLERANCE if monitor.tol is None else monitor.tol
        monitor.n_iter = MOST_ITERATIONS if monitor.n_iter is None else monitor.n_iter
    return monitor


def _with_unseen_starts(model: Model, template: Model, sequences: int) -> Model:
    """The most likely start of one sequence is a single state, which would rule out new data that begins in another."""
    allowed = template.transitions.start > 0
    least = allowed * (_UNSEEN_STARTS / sequences / max(int(allowed.sum()) - 1, 1))
    start = normalised(np.maximum(model.transitions.start, least))
    return replace(model, transitions=model.transitions.replaced(start=start))


def _warn_if_unfinished(monitor: ConvergenceMonitor) -> None:
    wants_to_converge = monitor.iter and (monitor.tol is None or monitor.tol > 0)
    if monitor.warns and wants_to_converge and not monitor.converged:
        cure = "Try fewer states." if monitor.n_iter is None else "Leave n_iter out, and it runs until it converges."
        warnings.warn(f"fit has not converged in {monitor.iter} iterations. {cure}", ConvergenceWarning, stacklevel=3)
