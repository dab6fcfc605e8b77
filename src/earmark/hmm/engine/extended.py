"""Chains that are more than a matrix: their moves follow covariates, their stays have lengths, or they remember."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import Any

import numpy as np

from earmark.arrays import Floats, Ints, bounds_of
from earmark.hmm.engine.chain import Chain

MOST_HISTORIES = 1 << 14


class Moves(ABC):
    """Transition probabilities that depend on each frame's covariates, which are (frames, covariates)."""

    @abstractmethod
    def log_matrices(self, covariates: Floats) -> Floats:
        """Of the move into each frame, as (states, states, frames)."""

    @abstractmethod
    def starts(self, logs: Floats, firsts: Ints) -> Floats:
        """Of sequences that begin at the frames `firsts`, given `log_matrices`: a row for each, or one for all."""

    @abstractmethod
    def gather(self, covariates: Floats, logs: Floats, counts: Floats, firsts: Ints, starts: Floats) -> Any:
        """What `Counts.transitions` should add up, given the expected `counts` of `log_matrices`, which are `logs`.

        The sequences begin at the frames `firsts`, and are expected to have these `starts`.
        """


class Durations(ABC):
    """How many frames a stay in each state lasts.

    Unless there is a `longest`, no stay may become more likely, compared with a shorter one, as both go on. At least
    it must not gain much, since a stay that has fallen far behind is forgotten.
    """

    @property
    @abstractmethod
    def longest(self) -> int | None:
        """The most frames that a stay can have, if there is a limit."""

    @property
    @abstractmethod
    def usual_reach(self) -> int:
        """The length of the tables to try first: the `longest`, or one that hardly a stay gets to."""

    @abstractmethod
    def log_tables(self, length: int) -> Floats:
        """Shape (2, states, length): the log probabilities of exactly, and of at least, 1 to `length` frames."""

    @abstractmethod
    def gather(self, counts: Floats) -> Any:
        """What `Counts.durations` should add up, given the expected `counts` of `log_tables`."""


class ExtendedChain(Chain):
    """A chain that the engine's functions take like any other.

    Parameters
    ----------
    chain
        The start and the end states, and which moves there are. With `durations`, a move ends a stay.
    moves
        They replace the chain's probabilities. The frames must then be `Sequences` that have covariates.
    durations
        The last stay of a sequence may go on after it.
    memory
        On how many earlier states a frame's score depends. Scores then have a column for each history: a number
        in base `n_states` whose first digit is the present state. Before the first frame, every state is 0.
    """

    is_extended = True

    def __init__(
        self, chain: Chain, moves: Moves | None = None, durations: Durations | None = None, memory: int = 0
    ) -> None:
        if durations and memory:
            raise ValueError("Explicit durations cannot go with an emission that depends on earlier states.")
        count_histories(chain.n_states, memory)
        vars(self).update(vars(chain))
        self.moves, self.durations, self.memory = moves, durations, memory


def count_histories(states: int, memory: int) -> int:
    """How many columns the scores of a chain with a `memory` have. Too many raise a ValueError."""
    if (count := int(states) ** (min(memory, 64) + 1)) > max(MOST_HISTORIES, states):
        raise ValueError(f"{states} states and {memory} lags make over {MOST_HISTORIES:,} histories of states.")
    return int(count)


def arcs_of(chain: Chain) -> tuple[tuple[Ints, Ints, Ints], Floats]:
    """The moves into each history as `kernels.lattice` takes them, and the probability of each kind.

    A kind is a place in the chain's `packed.moves`.
    """
    arcs = chain.packed.arcs
    packed = np.array([arcs.sources, arcs.targets, arcs.places]).tobytes()
    return _arcs(packed, chain.n_states, chain.memory), chain.packed.moves


@lru_cache(maxsize=32)  # training asks again at every step
def _arcs(allowed: bytes, states: int, memory: int) -> tuple[Ints, Ints, Ints]:
    sources, targets, kinds = np.frombuffer(allowed, np.int64).reshape(3, -1, 1)
    pasts = states**memory
    sources = sources * pasts + np.arange(pasts)
    targets = (targets * pasts + sources // states).ravel()
    order = np.argsort(targets, kind="stable")
    firsts = bounds_of(np.bincount(targets, minlength=states * pasts))
    return firsts, sources.ravel()[order], np.repeat(kinds, pasts)[order]
