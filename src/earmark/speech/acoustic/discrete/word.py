"""One word's left-to-right HMM over symbols."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import earmark.hmm  # whose estimators then load only for a model of this kind
from earmark.arrays import Floats, Ints, Singles, normalised
from earmark.hmm.engine import Sequences
from earmark.speech.acoustic.discrete.codebook import Codebook

_PRIOR_FRAMES = 2  # each state has seen this many frames of speech at large, so no symbol is impossible
_TOLERANCE = 1e-3  # nats a frame
_ALIGNMENTS, _MOST_ITERATIONS = 3, 50


def _hmm(stay: Floats, emissions: Floats) -> earmark.hmm.CategoricalHMM:
    """Starts in the first state and stops in the last. The prior keeps both moves open."""
    model = earmark.hmm.CategoricalHMM(len(stay), transmat_prior=2.0, params="te", init_params="", end_states=-1)
    model.startprob_, model.emissionprob_ = np.eye(len(stay))[0], normalised(emissions)
    model.transmat_ = normalised(np.diag(stay) + np.diag(1 - stay[:-1], 1))
    return model


def equal_parts(sequences: Sequences, states: int) -> Ints:
    """Each frame's state, if every sequence is cut into equal parts."""
    lengths = np.diff(sequences.bounds)
    places = np.arange(len(sequences.frames)) - np.repeat(sequences.bounds[:-1], lengths)
    return np.asarray(places * states // np.repeat(np.maximum(lengths, states), lengths))


@dataclass(frozen=True, eq=False)
class WordModel:
    """`stay` is each state's probability of repeating, and `emissions` is (states, symbols)."""

    codebook: Codebook
    stay: Singles
    emissions: Singles

    @staticmethod
    def fit(codebook: Codebook, takes: Sequences, start: Ints, states: int, baum_welch: bool = True) -> WordModel:
        """Count symbols under the alignment `start`, refine that by Viterbi, and then run Baum-Welch."""
        prior, counts = _PRIOR_FRAMES * codebook.usage.astype(np.float64), np.zeros((states, len(codebook.usage)))
        np.add.at(counts, (start, takes.frames[:][:, 0]), 1)
        stay = np.full(states, max(1 - states * len(takes) / len(start), 0.1))
        model = _hmm(stay, counts + prior).set_params(emissionprob_prior=1 + prior, tol=_TOLERANCE * len(start))
        model.monitor_.warns = False
        model.set_params(training="viterbi", n_iter=_ALIGNMENTS).fit(takes)
        if baum_welch:
            model.set_params(training="baum-welch", n_iter=_MOST_ITERATIONS).fit(takes)
        return WordModel(
            codebook, np.diagonal(model.transmat_).astype(np.float32), model.emissionprob_.astype(np.float32)
        )

    @cached_property
    def hmm(self) -> earmark.hmm.CategoricalHMM:
        return _hmm(self.stay.astype(np.float64), self.emissions.astype(np.float64))

    def scores(self, takes: Sequences) -> Floats:
        return self.hmm.score_sequences(takes)

    def align(self, takes: Sequences) -> Ints:
        return np.asarray(self.hmm.decode(takes)[1])
