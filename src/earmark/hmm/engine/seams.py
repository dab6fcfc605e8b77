"""Cutting a sequence in time, with no loss of exactness.

A chain soon forgets where it began. So what the rest of a sequence says about a seam can be guessed from a margin of
frames on each side, and then the pieces can be swept side by side. Each piece finds anew what its neighbours were
given. The answer stands only if all of those agree; otherwise the sequence is swept whole.
"""

from dataclasses import replace

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm.engine.arcs import Arcs
from earmark.hmm.engine.pieces import MARGINS_IN_PIECE, Margins, cut_sequences, whole_sequences
from earmark.hmm.engine.trellis import Sweep, Trellis
from earmark.hmm.kernels.trellis.sweep import SCORE, SMOOTH, TRACE
from earmark.simd.lanes import WIDTH

LEAST_MARGIN, WIDEST_MARGIN = 128, 1024  # frames
_FEWEST_MARGINS = 32  # in a chunk that is worth cutting
_COST_OF_SMOOTHING = 2  # against a forward pass alone
_FAR_BEHIND = -60.0  # nats
_TOLERANCE = 1e-11


def task_when_cut(task: int, arcs: Arcs, ends: Floats) -> int | None:
    """A one-way chain never forgets how far behind its early states are, so only posteriors can vouch for a seam."""
    if task in (SMOOTH, TRACE) or not arcs.is_one_way:
        return task
    return SMOOTH if task == SCORE and ends.shape[1] == 1 else None


def guess_seams(trellis: Trellis, margins: Margins) -> Floats:
    """As (2, seams, states), from margins that begin and end with no state favoured."""
    probe = Trellis(trellis.task, trellis.chain, trellis.evidence, trellis.weights)
    seams = np.zeros((2, margins.lead.table.shape[1] + 1, trellis.chain.n_states))
    seams[0, 1:] = probe.sweep(margins.lead, seams, goes_back=False).seams[0, 1:]
    if trellis.chain.arcs.is_one_way:  # no guess of how far would hold, but it is enough to overrate such a state
        seams[0] = np.maximum(seams[0], _FAR_BEHIND)
    if trellis.task in (SMOOTH, TRACE):
        if trellis.task == TRACE:
            probe.out = np.empty(trellis.evidence.frames, np.int64)
        seams[1, 1:] = probe.sweep(margins.follow, seams).seams[1, 1:]
    return seams[:, 1:]


def guess_again(guessed: Floats, found: Floats) -> Floats:
    """What was found has had a whole piece for its margin. Only its shares still hang on the guessed predictions."""
    with np.errstate(all="ignore"):  # a NaN will not agree with anything
        shares = np.where(found[1] > 0, found[1] * np.exp(found[0] - guessed[0]), 0)
        scale = found[1].sum(axis=-1, keepdims=True) / shares.sum(axis=-1, keepdims=True)
        return np.array([found[0], np.where(shares > 0, shares * scale, 0)])


def seams_agree(task: int, guessed: Floats, found: Floats) -> bool:
    """A guess may overrate a state, if the paths through it come to nothing even so."""
    logs = np.maximum(guessed[0], -1e300)
    excess = (logs - np.maximum(found[0], -1e300)) / (1 + 1e-3 * abs(logs))  # large logarithms round coarsely
    if task not in (SMOOTH, TRACE):
        return bool(abs(excess).max() <= _TOLERANCE)
    errors = guessed[1] * np.minimum(excess, 1) + abs(guessed[1] - found[1])
    return bool(excess.min() >= -_TOLERANCE and (errors <= _TOLERANCE * guessed[1].sum(axis=-1, keepdims=True)).all())


def sweep_whole(trellis: Trellis, bounds: Ints, ends: Floats, goes_back: bool = True) -> Sweep:
    """`ends` is seam 0 and, for a lone sequence that goes on, the seam after it."""
    return trellis.sweep(whole_sequences(bounds.tobytes(), ends.shape[1] > 1), ends, goes_back)


def sweep_in_pieces(trellis: Trellis, bounds: Ints, ends: Floats) -> Sweep:
    """As `sweep_whole`, but cut wherever that is quicker and exact."""
    frames, arcs = int(bounds[-1]), trellis.chain.arcs
    if frames < _FEWEST_MARGINS * LEAST_MARGIN or (task := task_when_cut(trellis.task, arcs, ends)) is None:
        return sweep_whole(trellis, bounds, ends)
    margin = min(max(-(-frames // (WIDTH * MARGINS_IN_PIECE)), LEAST_MARGIN), WIDEST_MARGIN)
    key = bounds.tobytes(), ends.shape[1] > 1
    whole, (pieces, margins) = whole_sequences(*key), cut_sequences(*key, margin)
    steps = min(whole.steps, frames / arcs.batch_cost) / (_COST_OF_SMOOTHING if task != trellis.task else 1)
    if margins and pieces.steps + margins.lead.steps + margins.follow.steps < steps:
        guessed = guess_seams(cut := replace(trellis, task=task), margins)
        found = cut.sweep(pieces, np.concatenate([ends, guessed], axis=1))
        if seams_agree(task, guessed, found.seams[:, ends.shape[1] :]) and found.total > -np.inf:
            return found
    return trellis.sweep(whole, ends)
