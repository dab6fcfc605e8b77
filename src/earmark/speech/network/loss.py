"""What the network is taught: to name each frame's state, and to make the right word win.

Each function gives the slopes of a loss with respect to the logits.
"""

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.network.examples import NO_WORD, SEVERAL_WORDS
from earmark.speech.network.splicing import UNLABELLED

SCALE = 0.15  # neighbouring frames are far from independent, so each counts for little
_WORD_WEIGHT = 8.0  # a word counts as much as this many frames
_MARGIN = 2.0
_SECOND_PLACE = 0.5  # its weight
_SMOOTHING = 0.05
_RELEVANT = 0.02  # a word with a smaller chance is not worth a backward pass
_HOPELESS = -1e9


def frame_scores(logits: Singles) -> Singles:
    """Relative to the pause."""
    return (logits - logits[:, PAUSE : PAUSE + 1]) * np.float32(SCALE)


def _softmax(logits: Array) -> Array:
    shares: Array = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def frame_slopes(logits: Singles, columns: Ints) -> Singles:
    """Of the frames' cross-entropy, with the labels smoothed."""
    slopes = _softmax(logits) - np.float32(_SMOOTHING / logits.shape[1])
    slopes[np.arange(len(columns)), columns] -= 1 - _SMOOTHING
    slopes[columns == UNLABELLED] = 0
    return slopes


def _pulls(totals: Floats, winners: Ints) -> Floats:
    """Of the cross-entropy of contests that `winners` have to win by a margin."""
    is_winner = np.arange(totals.shape[1]) == winners[:, None] % totals.shape[1]
    return np.asarray(_softmax(totals - _MARGIN * is_winner) - is_winner)


def word_slopes(lexicon: Lexicon, logits: Singles, bounds: Ints, words: Ints) -> Singles:
    """Of two contests among the words and "no word": the truth has to come first, and "no word" second.

    Without the second, "no word" would be learned from invented sounds alone, and any natural speech would beat it.
    """
    scores, clips, slopes = frame_scores(logits), np.arange(len(words)), np.zeros_like(logits)
    neither = np.logaddexp(0, logits[:, OTHER] - logits[:, PAUSE])
    totals = np.column_stack([lexicon.word_scores(scores, bounds), SCALE * np.add.reduceat(neither, bounds[:-1])])
    totals, said = np.maximum(totals, _HOPELESS), np.flatnonzero(words >= 0)
    is_scored = (words != SEVERAL_WORDS) & (totals[clips, np.maximum(words, NO_WORD)] > _HOPELESS)  # or too short
    pulls = _pulls(totals, np.maximum(words, NO_WORD))
    totals[said, words[said]] = _HOPELESS
    pulls[said] += _SECOND_PLACE * _pulls(totals[said], np.full(len(said), NO_WORD))
    pulls[~is_scored[:, None] | (abs(pulls) < _RELEVANT)] = 0
    pulls[:, NO_WORD] = -pulls[:, :NO_WORD].sum(axis=1)  # left unbalanced, they would drive the pause away for ever
    slopes[:, OTHER] = np.repeat(pulls[:, NO_WORD], np.diff(bounds)) * -np.expm1(-neither)
    for clip, word in np.argwhere(pulls[:, :NO_WORD]).tolist():
        frames, states = slice(bounds[clip], bounds[clip + 1]), slice(lexicon.firsts[word], lexicon.firsts[word + 1])
        slopes[frames, states] = pulls[clip, word] * lexicon.occupancy(scores[frames], word)
    slopes[:, PAUSE] = -slopes.sum(axis=1)
    return slopes * np.float32(_WORD_WEIGHT * SCALE)
