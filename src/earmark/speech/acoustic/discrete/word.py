"""One word's left-to-right HMM over symbols."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earmark.arrays import Floats, Ints, Singles
from earmark.hmm import inference
from earmark.hmm.chain import Chain
from earmark.hmm.emissions import Categorical
from earmark.hmm.expectation import expect_best_path
from earmark.hmm.model import Model
from earmark.hmm.probabilities import normalised
from earmark.hmm.sequences import Sequences
from earmark.hmm.starting import equal_segments
from earmark.hmm.training import ConvergenceMonitor, Workload, train
from earmark.speech.acoustic.discrete.codebook import Codebook

_PRIOR_FRAMES = 2  # each state has seen this many frames of speech at large, so no symbol is impossible
_TOLERANCE = 1e-3  # nats a frame
_ALIGNMENTS, _MOST_ITERATIONS = 3, 50


def _chain(stay: Floats) -> Chain:
    """Starts in the first state and stops in the last. The pseudo-count keeps both moves open."""
    states = np.arange(len(stay))
    transitions = normalised(np.diag(stay) + np.diag(1 - stay[:-1], 1))
    return Chain(1.0 * (states == 0), transitions, states == states[-1], "t", transition_pseudo_counts=1.0)


def equal_parts(sequences: Sequences, states: int) -> Ints:
    return equal_segments(sequences.bounds, np.arange(len(sequences.frames)), states)


@dataclass(frozen=True, eq=False)
class WordModel:
    """`stay` is each state's probability of repeating, and `emissions` is (states, symbols)."""

    codebook: Codebook
    stay: Singles
    emissions: Singles

    @staticmethod
    def fit(codebook: Codebook, takes: Sequences, start: Ints, states: int, baum_welch: bool = True) -> "WordModel":
        """Count symbols under the alignment `start`, refine that by Viterbi, and then run Baum-Welch."""
        prior, counts = _PRIOR_FRAMES * codebook.usage.astype(np.float64), np.zeros((states, len(codebook.usage)))
        np.add.at(counts, (start, takes.frames[:][:, 0]), 1)
        stay = np.full(states, max(1 - states * len(takes) / len(start), 0.1))
        model, tolerance = Model(_chain(stay), Categorical(normalised(counts + prior), prior)), _TOLERANCE * len(start)
        aligning = Workload(takes, model.chunk_frames, expect_best_path)
        model = train(model, aligning, ConvergenceMonitor(tolerance, _ALIGNMENTS))
        if baum_welch:
            model = train(model, Workload(takes, model.chunk_frames), ConvergenceMonitor(tolerance, _MOST_ITERATIONS))
        assert isinstance(model.emission, Categorical)
        stay = np.diagonal(model.chain.transitions)
        return WordModel(codebook, stay.astype(np.float32), model.emission.probabilities.astype(np.float32))

    @cached_property
    def hmm(self) -> Model:
        return Model(_chain(self.stay.astype(np.float64)), Categorical(normalised(self.emissions.astype(np.float64))))

    def scores(self, takes: Sequences) -> Floats:
        return inference.score(self.hmm, takes)[1]

    def align(self, takes: Sequences) -> Ints:
        return inference.viterbi(self.hmm, takes)[1]
