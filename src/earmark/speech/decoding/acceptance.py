"""Which of the spotter's candidates are accepted."""

from collections.abc import Callable

import numpy as np

from earmark.arrays import Floats
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.spotter import Candidate, Spotter
from earmark.speech.detection.detector import Verdicts
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.traceable import both, look_up, vector

# It takes a candidate, the detector's verdicts, and the log odds by which the weakest word is above its threshold.
type Report = Callable[[Candidate, Verdicts, float], object]


def spotter_for(vocabulary: Vocabulary, thresholds: Floats, grammar: Grammar, report: Report) -> Spotter:
    """It accepts a sentence whose every word is speech, and passes the detector."""

    def passes(candidate: Candidate) -> bool:
        verdicts, words = vocabulary.judge(candidate.matches), vector(*(found.word for found in candidate.words))
        margin: float = (verdicts.odds - look_up(thresholds, words)).min()
        report(candidate, verdicts, margin)
        return margin >= 0

    def accepts(candidate: Candidate) -> bool | np.bool_:
        peaks = vector(*(match.speech[match.start : match.stop, 0].max() for match in candidate.matches))
        return both(peaks.min() > 0.5, lambda: passes(candidate))

    least = min(float(thresholds.min()), 0)
    return Spotter(vocabulary.acoustic, grammar, least, accepts, vocabulary.prefixes(grammar.words))
