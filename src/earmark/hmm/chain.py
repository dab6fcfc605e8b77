"""The hidden half of a model: where it starts, how it moves and where it may stop."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.hmm.arcs import Layout, padded
from earmark.hmm.kernels import sampling, tables
from earmark.hmm.kernels.lanes import WIDTH
from earmark.hmm.kernels.precision import FLOOR
from earmark.hmm.kernels.wide.rows import Arcs
from earmark.hmm.probabilities import cumulative, free_in_rows, log_dirichlet, reestimated


def left_to_right(n_states: int, skips: int = 0) -> Bools:
    """The topology in which a state may stay, move on, or jump over up to `skips` states."""
    steps = np.arange(n_states) - np.arange(n_states)[:, None]
    return (steps >= 0) & (steps <= skips + 1)


@dataclass(eq=False)
class Chain:
    """`transitions[i, j]` is the probability of moving from state `i` to state `j`.

    `may_end` marks the states in which a sequence may stop; None means all. `learn` says whether training
    updates the start ("s") and the transitions ("t"). Zeros stay zero, whatever the pseudo-counts.
    """

    start: Floats
    transitions: Floats
    may_end: Bools | None = None
    learn: str = "st"
    start_pseudo_counts: Floats | float = 0.0
    transition_pseudo_counts: Floats | float = 0.0

    def __post_init__(self) -> None:
        # The forms in which the kernels take a chain. It is never changed after this.
        self.ends, self.matrices = np.empty((2, padded(len(self.start)))), np.empty((3, WIDTH, WIDTH))
        may_end = np.empty(0) if self.may_end is None else self.may_end.astype(np.float64)
        least = tables.lay_out_chain(self.start, may_end, self.transitions, self.ends, self.matrices)
        self.faint_threshold = FLOOR / least

    def updated(self, start_counts: Floats, transition_counts: Floats) -> "Chain":
        start, transitions = self.start, self.transitions
        if "s" in self.learn:
            start = reestimated(start, start_counts + self.start_pseudo_counts, keep_zeros=True)
        if "t" in self.learn:
            transitions = reestimated(transitions, transition_counts + self.transition_pseudo_counts, keep_zeros=True)
        priors = self.start_pseudo_counts, self.transition_pseudo_counts
        return Chain(start, transitions, self.may_end, self.learn, *priors)

    def log_prior(self) -> float:
        start = log_dirichlet(self.start, self.start_pseudo_counts)
        return start + log_dirichlet(self.transitions, self.transition_pseudo_counts)

    def n_parameters(self) -> int:
        return ("s" in self.learn) * free_in_rows(self.start) + ("t" in self.learn) * free_in_rows(self.transitions)

    def walk(self, length: int, count: int, rng: np.random.Generator) -> Ints:
        """`count` random paths of `length` states, end to end, with no regard to `may_end`."""
        path = np.empty(length * count, np.int64)
        sampling.walk(self._cumulative, length, rng.random(len(path)), path)
        return path

    def stationary(self) -> Floats:
        """The long-run share of time in each state. Where that depends on the start, it is from `start`."""
        # Staying put half the time changes no share, and makes even a periodic chain settle.
        limit = (self.transitions + np.eye(len(self.start))) / 2
        for _ in range(80):
            limit = reestimated(limit, limit @ limit)
        shares: Floats = self.start @ limit
        return shares

    @cached_property
    def _cumulative(self) -> Floats:
        return cumulative(np.vstack([self.transitions, self.start]))

    @cached_property
    def least_move(self) -> float:
        return float(self.transitions.min())

    @cached_property
    def arcs(self) -> Arcs:
        return Layout.of(self.transitions).arcs(self.transitions)

    @cached_property
    def reverse_layout(self) -> Layout:
        return Layout.of(self.transitions.T)

    @cached_property
    def reverse_arcs(self) -> Arcs:
        return self.reverse_layout.arcs(self.transitions.T)
