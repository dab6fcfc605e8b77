"""The recursions on one chunk of evidence: picks the kernel, and gives it the memory it needs."""

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.hmm.engine.packing import PackedChain
from earmark.hmm.engine.scores import Evidence
from earmark.hmm.kernels import narrow
from earmark.hmm.kernels.wide import backward, forward, pairs, viterbi
from earmark.simd.lanes import WIDTH
from earmark.simd.scratch import aligned_zeros

_NO_WEIGHTS, _NO_COUNTS = np.empty(0), np.empty((0, WIDTH))


def _work(ends: Floats, rows: int) -> Floats:
    return np.zeros((rows + 2) * (ends.shape[1] + WIDTH))


def _history(ends: Floats, frames: int) -> tuple[Floats, Bools]:
    return _work(ends, forward.FRAMES + 2 * frames), np.empty(frames, np.bool_)


def _longest(bounds: Ints) -> int:
    return int(bounds[1] if len(bounds) == 2 else (bounds[1:] - bounds[:-1]).max())


def score(chain: PackedChain, ends: Floats, evidence: Evidence, bounds: Ints, out: Floats) -> float:
    """Write each sequence's log-likelihood to `out`, and return their sum.

    If `out` has room after those for a row of `ends`, that gets the log prediction after the last frame.
    """
    threshold, likelihoods, rows = chain.faint_threshold, evidence.likelihoods, evidence.rows
    if ends.size == 2 * WIDTH:
        total = narrow.score(chain.matrices, threshold, ends, likelihoods, rows, bounds, out)
    else:
        out.fill(total := np.nan)
        if len(bounds) > 2 and chain.n_states >= pairs.FEWEST_STATES and chain.least_move >= pairs.LEAST_TRANSITION:
            data, scratch = (evidence.logs, likelihoods, rows, bounds), (*_history(ends, 2), np.stack([ends, ends]))
            pairs.score(chain.arcs, threshold, ends, *data, *scratch, out)
    if total != total:
        total = forward.score(
            chain.arcs, threshold, ends, evidence.logs, likelihoods, rows, bounds, *_history(ends, 2), out
        )
    return total if evidence.peaks is None else evidence.restore(out[: len(bounds) - 1], bounds)


def best_paths(chain: PackedChain, evidence: Evidence, bounds: Ints, out: Floats, path: Ints) -> float:
    """As `score`, for the most probable paths. An impossible sequence's path is all -1."""
    ends, logs, rows = chain.ends, evidence.logs, evidence.rows
    if ends.size == 2 * WIDTH:
        total = narrow.viterbi(chain.matrices, ends, logs, rows, bounds, out, path)
    else:
        total = viterbi.viterbi(chain.arcs, ends, logs, rows, bounds, _work(ends, _longest(bounds)), out, path)
    if total == -np.inf:
        path[np.repeat(out == -np.inf, np.diff(bounds))] = -1
    return total if evidence.peaks is None else evidence.restore(out, bounds)


def beliefs(
    chain: PackedChain, ends: Floats, evidence: Evidence, bounds: Ints, out: Floats, as_logs: bool, found: Floats
) -> None:
    """As `score`, and write each frame's P(state | frames so far) to `found` or, `as_logs`, that up to a constant."""
    tables, history = (evidence.logs, evidence.likelihoods, evidence.rows), _history(ends, _longest(bounds))
    forward.beliefs(chain.arcs, chain.faint_threshold, ends, *tables, bounds, *history, out, as_logs, found)
    if evidence.peaks is not None:
        evidence.restore(out[: len(bounds) - 1], bounds)


def smooth(
    chain: PackedChain,
    evidence: Evidence,
    bounds: Ints,
    out: Floats,
    occupancy: Floats,
    by_row: bool = False,
    weights: Floats | None = None,
    counts: Floats | None = None,
    ends: Floats | None = None,
) -> float:
    """As `score`, and write each frame's posterior to `occupancy` or, `by_row`, add it to its row's.

    `counts` gains the expected transitions as the chain's `moves` lie, and after them the expected starts.
    """
    ends = chain.ends if ends is None else ends
    threshold, likelihoods, rows = chain.faint_threshold, evidence.likelihoods, evidence.rows
    states, longest, weights = chain.n_states, _longest(bounds), _NO_WEIGHTS if weights is None else weights
    if states <= WIDTH:
        flows = _NO_COUNTS if counts is None else np.zeros((WIDTH + 1, WIDTH))
        beliefs = np.empty(longest * states + WIDTH)
        total = narrow.smooth(
            chain.matrices, threshold, ends, likelihoods, rows, bounds, weights, beliefs, out, occupancy, by_row, flows
        )
        if counts is not None:
            narrow.add_counts(chain.matrices, flows, counts.reshape(-1, states))
    else:
        out.fill(total := np.nan)
    if total != total:
        terms = len(chain.reverse_layout.sources)
        flows = _NO_COUNTS if counts is None else aligned_zeros(terms + ends.shape[1] // WIDTH, WIDTH)
        model, data = (chain.arcs, chain.reverse_arcs, threshold, ends), (evidence.logs, likelihoods, rows, bounds)
        total = backward.smooth(*model, *data, weights, *_history(ends, longest), out, occupancy, by_row, flows)
        if counts is not None:
            counts[:-states] += chain.reverse_layout.moves(flows[:terms], len(chain.moves))
            counts[-states:] += flows[terms:].ravel()[:states]
    return total if evidence.peaks is None else evidence.restore(out, bounds)
