"""What the network is taught: to name each frame's state, and to make the right word win.

Each function gives the slopes of a loss with respect to the logits.
"""

import numpy as np

from earmark.arrays import Array, Ints, Singles
from earmark.speech.examples import NO_WORD, SEVERAL_WORDS
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.splicing import UNLABELLED

SCALE = 0.15  # neighbouring frames are far from independent, so each counts for little
_WORD_WEIGHT = 8.0  # a word counts as much as this many frames
_MARGIN = 2.0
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


def word_slopes(lexicon: Lexicon, logits: Singles, bounds: Ints, words: Ints) -> Singles:
    """Of the clips' cross-entropy over the words and "no word", in which the truth has to win by a margin."""
    scores, clips, slopes = frame_scores(logits), np.arange(len(words)), np.zeros_like(logits)
    neither = np.logaddexp(0, logits[:, OTHER] - logits[:, PAUSE])
    totals = np.column_stack([lexicon.word_scores(scores, bounds), SCALE * np.add.reduceat(neither, bounds[:-1])])
    totals = np.maximum(totals, _HOPELESS)
    is_scored, words = words != SEVERAL_WORDS, np.maximum(words, NO_WORD)
    totals[clips, words] -= _MARGIN
    pulls = _softmax(totals)
    pulls[clips, words] -= 1
    pulls[~is_scored | (totals[clips, words] <= _HOPELESS)] = 0  # or squeezed shorter than its own chain
    slopes[:, OTHER] = np.repeat(pulls[:, NO_WORD], np.diff(bounds)) * -np.expm1(-neither)
    for clip, word in np.argwhere(abs(pulls[:, :NO_WORD]) > _RELEVANT).tolist():
        frames, states = slice(bounds[clip], bounds[clip + 1]), slice(lexicon.firsts[word], lexicon.firsts[word + 1])
        slopes[frames, states] = pulls[clip, word] * lexicon.occupancy(scores[frames], word)
    slopes[:, PAUSE] = -slopes.sum(axis=1)
    return slopes * np.float32(_WORD_WEIGHT * SCALE)
