"""Short runs of EM, of which those that cannot win are given up."""

import math
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from earmark.hmm.training.em import Step, accelerated_steps
from earmark.hmm.training.model import Model
from earmark.hmm.training.stopping import has_peaked, tolerance_for
from earmark.hmm.training.workload import Workload

OVERHEAD = 5000  # frames whose work equals Python's overhead on a step
_LOOSER = 100  # the tolerance of a short run, over that of the final one
_SAME, _CLOSE, _NEAR = 0.3, 4.0, 12.0  # nats between runs: to one optimum, too close for a sample to rank, and rivals
_FEWEST_STEPS, _MOST_STEPS = 5, 150
_HORIZON = 25  # a run is given up if so many more gains like its last two would not catch the leader


class _Finisher(NamedTuple):
    merit: float
    model: Model


class Race:
    """Runs EM from one start after another. `finishers` has the distinct optima, best first. `work` is in frames."""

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
        """How many runs ended a little below the best. Where there are many, a better one is likely.

        An optimum counts twice at most: that more and more runs reach it says nothing of others.
        """
        heights = Counter(round((self.lead - end) / _SAME) for end in self._ends if _SAME < self.lead - end < _NEAR)
        return sum(min(runs, 2) for runs in heights.values())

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
        self.work += OVERHEAD
        for step in islice(accelerated_steps(start, self._workload), _MOST_STEPS):
            objective.append(step.objective)
            self.work += OVERHEAD + self._workload.frames
            if has_peaked(objective, tolerance):
                break
            if len(objective) >= _FEWEST_STEPS and _best_case(objective) < self.lead:
                self._ends.append(step.objective)
                return None
        self._ends.append(step.objective)
        return step


def _best_case(objective: list[float]) -> float:
    return objective[-1] + _HORIZON * (objective[-1] - objective[-3])
