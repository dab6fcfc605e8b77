"""The search for the best optimum: short runs of EM from unlike starts, and from revisions of the best so far."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from earmark.hmm.training.em import Step, accelerated_steps
from earmark.hmm.training.model import Model
from earmark.hmm.training.revisions import Revisions
from earmark.hmm.training.starts import Starts
from earmark.hmm.training.stopping import has_peaked, tolerance_for
from earmark.hmm.training.workload import Workload

_LOOSER = 100  # the tolerance of a short run, over that of the final one
_SAME, _CLOSE, _NEAR = 0.3, 4.0, 12.0  # nats between runs: to one optimum, too close for a sample to rank, and rivals
_FEWEST_STEPS, _MOST_STEPS = 5, 150  # of a short run
_HORIZON = 25  # a run is given up if so many more gains like its last two would not catch the leader
_FINALISTS, _FIRST_SHARE = 2, 0.4  # that go on to a larger sample, and the share of the budget before that
_SMALLEST, _LARGER, _LARGEST = 3000, 8, 100_000  # frames in a sample, and times
_PATIENCE, _PATIENCE_PER_RIVAL = 3, 3  # runs in vain, beyond one for each state; and for each that ends near the best
_OVERHEAD = 5000  # frames whose work equals Python's overhead on a step
_SMALL, _SMALL_BUDGET, _PASSES = 10_000, 3_000_000, 60


def _budget(frames: int, states: int) -> int:
    """In frames of work. Small data have more optima, and nobody has to wait long for them."""
    return states * (_SMALL_BUDGET if frames < _SMALL else _PASSES * (frames + _OVERHEAD))


def sample_size(frames: int, template: Model) -> int:
    """How many frames first guesses are made from."""
    return (
        frames
        if frames < _SMALL
        else min(max(frames // _LARGER, _SMALLEST, 50 * template.n_parameters()), _LARGEST // 2)
    )


class _Finisher(NamedTuple):
    merit: float
    model: Model


class _Race:
    """Runs EM from one start after another. `finishers` has the distinct optima, best first."""

    def __init__(self, workload: Workload) -> None:
        self._workload, self.finishers, self.work = workload, list[_Finisher](), 0
        self._ends = list[float]()  # the objective at which each run stopped

    @property
    def lead(self) -> float:
        return self.finishers[0].merit if self.finishers else -math.inf

    @property
    def leaders(self) -> list[Model]:
        return [model for merit, model in self.finishers if merit > self.lead - _CLOSE]

    @property
    def rivals(self) -> int:
        """How many runs ended a little below the best. Where there are many, a better one is likely."""
        return sum(_SAME < self.lead - end < _NEAR for end in self._ends)

    def run(self, start: Model) -> bool:
        """Whether it finds a better optimum than any before."""
        lead = self.lead
        with suppress(ValueError):  # a start may make some frame impossible
            if (last := self._last_step(start)) and (merit := last.merit) > -math.inf:
                same = [each for each in self.finishers if abs(each.merit - merit) < _SAME]
                # Rounding must not decide between equals, or new units would change the fit.
                if all(merit > each.merit + _SAME / 10 for each in same):
                    others = [each for each in self.finishers if each not in same]
                    self.finishers = sorted([*others, _Finisher(merit, last.update)], key=lambda each: -each.merit)
        return self.lead >= lead + _SAME

    def _last_step(self, start: Model) -> Step | None:
        """None if the run is given up."""
        objective, tolerance = list[float](), _LOOSER * tolerance_for(self._workload.frames)
        self.work += _OVERHEAD
        for step in islice(accelerated_steps(start, self._workload), _MOST_STEPS):
            objective.append(step.objective)
            self.work += _OVERHEAD + self._workload.frames
            if has_peaked(objective, tolerance):
                break
            if (
                len(objective) >= _FEWEST_STEPS
                and objective[-1] + _HORIZON * (objective[-1] - objective[-3]) < self.lead
            ):
                self._ends.append(step.objective)
                return None
        self._ends.append(step.objective)
        return step


def search(starts_on: Callable[[int], Starts], template: Model, data: Workload) -> Model:
    """A model from which EM on all the `data` should reach the best optimum.

    `starts_on` takes the size of a sample. If a small one leaves the best in doubt, the search goes on in a larger one.
    """
    size, budget = sample_size(data.frames, template), _budget(data.frames, template.chain.n_states)
    first = (starts := starts_on(size)).fresh(0)
    race = _explore(starts, [first], data, budget if starts.sample.is_whole else budget * _FIRST_SHARE)
    if race.rivals and not starts.sample.is_whole:
        finalists = [_reopened(model, first) for model in race.leaders[:_FINALISTS]]
        race = _explore(starts_on(min(_LARGER * size, _LARGEST)), finalists, data, budget - race.work)
    for best in race.leaders[:1]:
        with suppress(ValueError):  # it may make a frame that it never saw impossible
            return Step.of(_reopened(best, first), data).update
    return first


def _explore(starts: Starts, firsts: list[Model], data: Workload, budget: float) -> _Race:
    race, numbers = _Race(Workload(starts.sample.sequences, starts.template, data.is_viterbi)), count(1)
    for model in firsts:
        race.run(model)
    revisions, in_vain, patience = None, 0, _PATIENCE + starts.template.chain.n_states
    for run in count():
        if race.work > budget or in_vain >= patience + _PATIENCE_PER_RIVAL * race.rivals:
            break
        if run % 2 == 1 or not race.finishers:
            start = starts.fresh(next(numbers))
        else:
            start = (revisions := revisions or Revisions(starts, race.finishers[0].model)).next()
        revisions, in_vain = (None, 0) if race.run(start) else (revisions, in_vain + 1)
    return race


def _reopened(model: Model, first: Model) -> Model:
    """What died out in a run may be needed yet, above all for data that the run did not see."""
    emission = model.emission.softened() if model.learn_emission else model.emission
    return replace(model, transitions=model.transitions.reopened(first.transitions), emission=emission)
