"""The most probable paths, in order. Each is an earlier one up to a point at which it takes the next best way."""

import heapq
from typing import NamedTuple

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.lattice import NEGLIGIBLE, Lattice
from earmark.hmm.engine.scores import AS_GIVEN, Scorer, Scores, Scoring, checked_sequences, require_possible

_UNUSED = -0.5  # a rank that rounds to the best, and that no loss can be mistaken for


class BestPaths(NamedTuple):
    """Each path's log probability jointly with the frames, and the `paths` as (paths, frames). The best is first."""

    log_probabilities: Floats
    paths: Ints


def best_paths(chain: Chain, scores: Scores, count: int, *, scorer: Scorer = AS_GIVEN) -> BestPaths:
    """Find the most probable state paths of one sequence.

    Parameters
    ----------
    chain
        The start and transition probabilities.
    scores
        Shape (frames, states): the log density of each frame in each state.
    count
        How many paths to find. There are fewer if fewer are possible.
    scorer
        If this is given, `scores` is `Sequences` of frames for it to score.

    Returns
    -------
    BestPaths

    Raises
    ------
    ValueError
        If the sequence is impossible.
    """
    if len(sequences := checked_sequences(chain, scores, None)) > 1:
        raise ValueError(f"The best paths are those of one sequence, but there are {len(sequences)}.")
    if not isinstance(count, int | np.integer) or count < 1:
        raise ValueError(f"The number of paths must be a whole number from 1 up, not {count!r}.")
    [chunk], scoring = sequences.chunks(len(sequences.frames)), Scoring(chain, scorer)

    def within(margin: float) -> BestPaths:
        lattice = Lattice(chain, scoring, chunk, only_best=True, margin=margin)
        require_possible(lattice.totals)
        return _in_order(lattice, chunk.stop, count)

    found = within(NEGLIGIBLE)
    gap = float(np.ptp(found.log_probabilities)) if len(found.paths) == count else np.inf
    if chain.is_extended and gap > NEGLIGIBLE:  # a long stay that was forgotten may belong among them
        found = within(gap + 1)
    return found._replace(paths=found.paths // chain.n_states**chain.memory)


def _in_order(lattice: Lattice, frames: int, count: int) -> BestPaths:
    """Lawler's partition. A path is known by its detours: the choices, latest frame first, that are not the best."""
    waiting: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
    losses, paths = list[float](), list[Ints]()
    while waiting and len(paths) < count:
        loss, detours = heapq.heappop(waiting)
        choices = np.bincount(np.array(detours, np.int64), minlength=2 * frames).astype(np.float64)[None]
        choices[choices == 0] = _UNUSED
        paths.append(lattice.trace(choices)[0])
        losses.append(loss)
        further = choices[0, : min(detours, default=2 * frames) + 1]
        places = np.flatnonzero((further >= 0) & (further < np.inf))
        for place in places[np.argsort(further[places], kind="stable")[: count - len(paths)]].tolist():
            heapq.heappush(waiting, (loss + further[place], (*detours, place)))
    return BestPaths(lattice.totals[0] - np.array(losses), np.array(paths))
