"""Exact inference on any scores: a `Chain` and log scores go in, and likelihoods, posteriors and paths come out.

`scores[t, i]` is the log density of frame `t` in state `i`, or -inf if that state cannot have the frame. Several
sequences are a list of such arrays, or one array with their `lengths`. Scores that are too many to keep can be
computed as they are needed: give the frames as `Sequences`, with a `Scorer`.
"""

from earmark.hmm.engine.best_paths import BestPaths, best_paths
from earmark.hmm.engine.chain import Chain
from earmark.hmm.engine.counts import Counts, count_all_paths, count_best_path, expected_counts
from earmark.hmm.engine.extended import Durations, ExtendedChain, Moves, count_histories
from earmark.hmm.engine.forward import Filter, filtered, log_likelihoods
from earmark.hmm.engine.frames import Joined, Streamed
from earmark.hmm.engine.prediction import Predictions, predictions
from earmark.hmm.engine.sampling import sample_paths, sample_posterior
from earmark.hmm.engine.scores import Evidence, Scorer, map_chunks, require_possible
from earmark.hmm.engine.sequences import Chunk, FrameError, Sequences
from earmark.hmm.engine.smoothing import Posteriors, posteriors
from earmark.hmm.engine.stationary import stationary
from earmark.hmm.engine.viterbi import Alignment, viterbi

__all__ = [
    "Alignment",
    "BestPaths",
    "Chain",
    "Chunk",
    "Counts",
    "Durations",
    "Evidence",
    "ExtendedChain",
    "Filter",
    "FrameError",
    "Joined",
    "Moves",
    "Posteriors",
    "Predictions",
    "Scorer",
    "Sequences",
    "Streamed",
    "best_paths",
    "count_all_paths",
    "count_best_path",
    "count_histories",
    "expected_counts",
    "filtered",
    "log_likelihoods",
    "map_chunks",
    "posteriors",
    "predictions",
    "require_possible",
    "sample_paths",
    "sample_posterior",
    "stationary",
    "viterbi",
]
