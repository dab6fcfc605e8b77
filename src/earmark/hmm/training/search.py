"""The search for the best optimum: short runs of EM from unlike starts, and from revisions of the best so far."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import count

from earmark.hmm.training.em import Step
from earmark.hmm.training.model import Model
from earmark.hmm.training.race import OVERHEAD, Race
from earmark.hmm.training.revisions import Revisions
from earmark.hmm.training.starts import Starts
from earmark.hmm.training.workload import Workload

_SMALL = 10_000  # frames; fewer are searched whole
_SMALLEST_SAMPLE, _LARGEST_SAMPLE, _GROWTH, _FRAMES_PER_PARAMETER = 3000, 100_000, 8, 50
_FINALISTS, _FIRST_SHARE = 2, 0.4  # that go on to a larger sample, and the share of the budget before that
_PATIENCE, _PATIENCE_PER_RIVAL = 3, 3  # runs in vain, beyond one for each state; and for each that ends near the best
_SMALL_BUDGET, _PASSES, _MOST_BUDGETS = 3_000_000, 60, 7  # each state has a budget, up to so many
_TINY = 500  # frames; on fewer, a longer search finds optima that fit no better on new data


def _budget(frames: int, states: int) -> int:
    """In frames of work. Small data have more optima, and nobody has to wait long for them."""
    for_each_state = _SMALL_BUDGET * min(frames, _TINY) // _TINY if frames < _SMALL else _PASSES * (frames + OVERHEAD)
    return min(states, _MOST_BUDGETS) * for_each_state


def sample_size(frames: int, template: Model) -> int:
    """How many frames first guesses are made from."""
    wanted = max(frames // _GROWTH, _SMALLEST_SAMPLE, _FRAMES_PER_PARAMETER * template.n_parameters())
    return frames if frames < _SMALL else min(wanted, _LARGEST_SAMPLE // 2)


def search(starts_on: Callable[[int], Starts], template: Model, data: Workload) -> Model:
    """A model from which EM on all the `data` should reach the best optimum.

    `starts_on` takes the size of a sample. If a small one leaves the best in doubt, the search goes on in a larger one.
    """
    size, budget = sample_size(data.frames, template), _budget(data.frames, template.chain.n_states)
    first = (starts := starts_on(size)).fresh(0)
    race = _explore(starts, [first], data, budget if starts.sample.is_whole else budget * _FIRST_SHARE)
    if race.rivals and not starts.sample.is_whole:
        finalists = [_reopened(model, first) for model in race.leaders[:_FINALISTS]]
        race = _explore(starts_on(min(_GROWTH * size, _LARGEST_SAMPLE)), finalists, data, budget - race.work)
    for best in race.leaders[:1]:
        with suppress(ValueError):  # it may make a frame that it never saw impossible
            return Step.of(_reopened(best, first), data).update
    return first


def _explore(starts: Starts, firsts: list[Model], data: Workload, budget: float) -> Race:
    race, numbers = Race(Workload(starts.sample.sequences, starts.template, data.is_viterbi)), count(1)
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
    stays = model.stays.softened() if model.stays and model.learned_stays else model.stays
    return replace(model, transitions=model.transitions.reopened(first.transitions), emission=emission, stays=stays)
