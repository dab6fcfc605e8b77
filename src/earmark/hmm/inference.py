"""Questions about sequences, answered exactly, a chunk to a thread."""

from collections.abc import Callable, Iterator

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.hmm import trellis
from earmark.hmm.kernels import sampling
from earmark.hmm.model import Model
from earmark.hmm.probabilities import logarithm, normalised
from earmark.hmm.sequences import Chunk, Sequences
from earmark.parallel import ordered_map


def require_possible(scores: Floats, first: int = 0) -> None:
    if len(impossible := np.flatnonzero(scores == -np.inf)):
        raise ValueError(
            f"The model gives sequence {first + impossible[0]} probability zero: no path that its zeros, "
            "end states and known states allow can emit it."
        )


def _sum_over_chunks(model: Model, sequences: Sequences, work: Callable[[Chunk], float]) -> float:
    chunks = sequences.chunks(model.chunk_frames)
    return work(chunks[0]) if len(chunks) == 1 else sum(ordered_map(work, chunks))


def score(model: Model, sequences: Sequences) -> tuple[float, Floats]:
    """The total log-likelihood, and each sequence's."""
    scores = np.empty(len(sequences.bounds) - 1)

    def work(chunk: Chunk) -> float:
        if len(windows := model.windows(chunk)) > 1:
            scores[chunk.sequences] = total = forward_in_windows(model, windows)[0]
            return total
        out = scores[chunk.sequences]
        return trellis.score(model.chain, model.chain.ends, model.evidence(chunk), chunk.bounds(), out)

    return _sum_over_chunks(model, sequences, work), scores


def forward_in_windows(model: Model, windows: list[Chunk]) -> tuple[float, Floats]:
    """A long sequence's score, and the log prediction that each window starts from, in a window's memory."""
    ends, total = model.chain.ends.copy(), 0.0
    out, predictions = np.concatenate([[0.0], ends[0]]), np.empty((len(windows), ends.shape[1]))
    for number, (window, evidence) in enumerate(zip(windows, model.evidences(windows), strict=True)):
        predictions[number] = ends[0] = out[1:]
        ends[1] = model.chain.ends[1] if window is windows[-1] else 0
        if total > -np.inf:
            total += trellis.score(model.chain, ends, evidence, window.bounds(), out)
    return total, predictions


def viterbi(model: Model, sequences: Sequences) -> tuple[float, Ints]:
    """The total log probability of the most probable paths, and those paths."""
    path = np.empty(len(sequences.frames), np.int64)

    def work(chunk: Chunk) -> float:
        evidence, out = model.evidence(chunk, False), np.empty(chunk.last - chunk.first)
        return trellis.best_paths(model.chain, evidence, chunk.bounds(), out, path[chunk.span])

    return _sum_over_chunks(model, sequences, work), path


def posteriors(model: Model, sequences: Sequences) -> tuple[float, Floats]:
    """The total log-likelihood, and P(state | its whole sequence) for each frame: NaN in an impossible one."""
    occupancy = np.empty((len(sequences.frames), len(model.chain.start)))

    def work(chunk: Chunk) -> float:
        own, bounds, out = occupancy[chunk.span], chunk.bounds(), np.empty(chunk.last - chunk.first)
        total = trellis.smooth(model.chain, model.evidence(chunk), bounds, out, own)
        if total == -np.inf:
            own[np.repeat(out == -np.inf, np.diff(bounds))] = np.nan
        return total

    return _sum_over_chunks(model, sequences, work), occupancy


def open_ends(model: Model) -> Floats:
    """The chain's ends for a sequence that is still going on."""
    return np.stack([model.chain.ends[0], np.zeros_like(model.chain.ends[1])])


def _log_beliefs_in_windows(model: Model, ends: Floats, chunk: Chunk) -> Iterator[tuple[slice, float, Floats]]:
    """Each window's span, score and log beliefs. A lone sequence leaves its last prediction in `ends`."""
    for window in model.windows(chunk):
        count = window.last - window.first
        out = np.empty(count + ends.shape[1] * (count == 1))
        beliefs = trellis.log_beliefs(model.chain, ends, model.evidence(window), window.bounds(), out)
        require_possible(out[:count], chunk.sequences.start)
        ends[0] = out[1:] if count == 1 else ends[0]
        yield window.span, float(out[:count].sum()), beliefs


def filter_chunk(model: Model, ends: Floats, shares: Floats, chunk: Chunk) -> float:
    """Write P(state | frames so far) to the chunk's rows of `shares`, and return its score."""
    total = 0.0
    for span, score, beliefs in _log_beliefs_in_windows(model, ends, chunk):
        shares[span], total = normalised(np.exp(beliefs - beliefs.max(axis=1, keepdims=True))), total + score
    return total


def filtered(model: Model, sequences: Sequences) -> Floats:
    """P(state | its sequence up to this frame) for each frame."""
    shares = np.empty((len(sequences.frames), len(model.chain.start)))
    _sum_over_chunks(model, sequences, lambda chunk: filter_chunk(model, open_ends(model), shares, chunk))
    return shares


def draw_paths(model: Model, sequences: Sequences, count: int, rng: np.random.Generator) -> Ints:
    """`count` paths drawn from the posterior, as (count, frames)."""
    chain, beliefs = model.chain, np.empty((len(sequences.frames), len(model.chain.start)))

    def fill(chunk: Chunk) -> float:
        for span, _, own in _log_beliefs_in_windows(model, open_ends(model), chunk):
            beliefs[span] = own
        return 0

    _sum_over_chunks(model, sequences, fill)
    require_possible((beliefs[sequences.bounds[1:] - 1] + chain.ends[1, : len(chain.start)]).max(axis=1))
    log_into = np.vstack([logarithm(chain.transitions.T), chain.ends[1, : len(chain.start)]])
    paths, work = np.empty((count, len(beliefs)), np.int64), np.empty((1, len(chain.start)))
    sampling.trace_back(beliefs, log_into, sequences.bounds, rng.random(paths.shape), work, paths)
    return paths
