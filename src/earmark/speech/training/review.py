"""What training has to say about a corpus: which words are alike, and which takes to listen to again."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Floats, Ints
from earmark.audio.faults import CLIPPED
from earmark.speech.acoustic.model import Match
from earmark.speech.corpus import Take
from earmark.speech.training.training_set import Example

_CLOSE = 0.15  # a rival within this share of the top word's gain is a near miss
_OFTEN = 0.25  # share of two words' takes
_SURE = 0.9  # the confidence in another word with which a take looks mislabelled
_COMMON_FAULT = 0.3  # a fault in more takes than this is how the corpus was made


def confusable_words(words: Sequence[str], labels: Ints, matches: Sequence[Match]) -> list[tuple[str, str]]:
    """Pairs that often came close, closest first."""
    close = np.zeros((len(words), len(words)))
    for label, match in zip(labels.tolist(), matches, strict=True):
        close[label] += match.scores >= match.scores[label] - _CLOSE * abs(match.gain)
    takes = np.bincount(labels, minlength=len(words))
    shares = np.triu((close + close.T) / np.maximum(takes[:, None] + takes, 1), 1)
    pairs = sorted(np.argwhere(shares > _OFTEN).tolist(), key=lambda pair: -shares[pair[0], pair[1]])
    return [(words[first], words[second]) for first, second in pairs]


def suspect_takes(examples: Sequence[Example], tops: Sequence[str], confidence: Floats) -> list[tuple[Take, str]]:
    """`tops` has the word that each take was taken for."""
    suspects = [
        (examples[take].take, f"sounds more like '{tops[take]}'")
        for take in np.argsort(-confidence, kind="stable").tolist()
        if tops[take] != examples[take].take.word and confidence[take] > _SURE
    ]
    for fault in sorted({fault for example in examples for fault in example.faults}):
        faulty = [example.take for example in examples if fault in example.faults]
        if fault == CLIPPED or len(faulty) <= _COMMON_FAULT * len(examples):
            suspects += [(take, fault) for take in faulty]
    return suspects
