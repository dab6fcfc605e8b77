"""Expectation-maximisation, plain and accelerated, as endless sequences of steps."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np

from earmark.hmm.engine import Counts
from earmark.hmm.training.model import Model
from earmark.hmm.training.stopping import MOST_ITERATIONS, ROUNDING, ConvergenceMonitor
from earmark.hmm.training.workload import Workload

_GROWTH = 4.0  # of the longest jump, after one of that length has paid
_SHORTEST = 1.5  # a shorter jump gains less than the step that it costs
_MOST_HALVINGS = 30


class Step(NamedTuple):
    """A `model`, what the data say about it, and the `update` that follows."""

    model: Model
    counts: Counts
    objective: float  # the log-likelihood plus the log prior
    update: Model

    @staticmethod
    def of(model: Model, workload: Workload) -> Step:
        counts = workload.expect(model)
        return Step(model, counts, counts.log_likelihood + model.log_prior(), model.updated(counts))

    def next(self, workload: Workload) -> Step:
        """The step from the update or, if that has overshot, from a point on the way to it."""
        if not self.model.may_overshoot:
            return Step.of(self.update, workload)
        model = self.update
        for _ in range(_MOST_HALVINGS):
            with suppress(ValueError):  # the data may be impossible there
                if (step := Step.of(model, workload)).objective >= self.objective - ROUNDING * abs(self.objective):
                    return step
            model = model.at((self.model.coordinates() + model.coordinates()) / 2)
        return self._replace(update=self.model)

    @property
    def merit(self) -> float:
        """What fits are compared by."""
        return self.objective - self.model.emission.collapse_bonus(self.counts.statistics)


def plain_steps(model: Model, workload: Workload) -> Iterator[Step]:
    step = Step.of(model, workload)
    while True:
        yield step
        step = step.next(workload)


def accelerated_steps(model: Model, workload: Workload) -> Iterator[Step]:
    """SQUAREM (Varadhan and Roland, 2008): two plain steps say how far to jump. A jump that loses is dropped."""
    if workload.is_viterbi:  # its updates are not smooth
        yield from plain_steps(model, workload)
    first, longest = Step.of(model, workload), _GROWTH
    while True:
        yield first
        yield (second := first.next(workload))
        origin, middle, end = first.model.coordinates(), second.model.coordinates(), second.update.coordinates()
        slope, bend = middle - origin, end - 2 * middle + origin
        length, landing = min((float(slope @ slope) / (float(bend @ bend) + 1e-300)) ** 0.5, longest), None
        if length > _SHORTEST:
            with suppress(ValueError), np.errstate(all="ignore"):  # the data may be impossible there
                jump = second.update.at(origin + 2 * length * slope + length**2 * bend)
                landing = Step.of(Step.of(jump, workload).update, workload)
            if landing is None or not landing.objective >= second.objective:
                landing, longest = None, max(length / _GROWTH, _GROWTH / 2)
            elif length == longest:
                longest *= _GROWTH
        first = landing or second.next(workload)


def train(model: Model, workload: Workload, monitor: ConvergenceMonitor) -> Model:
    """Until the `monitor` has converged or run out of iterations."""
    monitor.frames = workload.frames
    if monitor.n_iter is None:
        steps = islice(accelerated_steps(model, workload), MOST_ITERATIONS)
    else:
        steps = islice(plain_steps(model, workload), monitor.n_iter)
    for step in steps:
        score = step.objective if model.transitions.is_variational else step.counts.log_likelihood
        monitor.log_prior, model = step.objective - score, step.update
        monitor.report(score)
        if monitor.converged:
            break
    return model
