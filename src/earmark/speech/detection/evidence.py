"""The named features by which a candidate is judged. Each changes smoothly with the sound."""

import math
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles
from earmark.compiler import kernel
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.features.clip import relative_levels

_JUST_BEFORE, _EARLIER, _JUST_AFTER = 0.1, 0.4, 0.16  # seconds: the first two are time constants
_QUIETER_DB, _CLEAR_DB = 15.0, 30.0  # below the word: speech that is not its speaker's, and noise that is harmless
_SAME_TALKER_DB = 4.0  # below the word: speech that it may well be the end of
_HARDNESS = 6.0  # of the soft minimum
_BEFORE, _AFTER = (7, 4, 2, 2), (1, 2, 2)  # frames in each stretch of a word's context
_AVERAGING = np.diag(1 / np.array(_BEFORE + _AFTER, np.float32)).repeat(_BEFORE + _AFTER, axis=1)
CONTEXT_FEATURES = 3 * len(_AVERAGING)


class Evidence(NamedTuple):
    """About a candidate for a word. "Typical" is about the takes that the word was learned from."""

    gain: float  # the log-likelihood ratio over no word, as a share of the typical one
    lead: float  # the same, over the nearest rival
    deficit: float  # that rival's probability against the word
    margin: float  # the square root of the lead's share of the typical gain, from 0 to 1
    fit: float  # the mean cosine between the states and their frames
    worst: float  # the same, over the worst third of the word
    weakest: float  # the soft minimum of those cosines
    relative_fit: float  # the mean of `fit` and `worst`, as a share of the typical fit
    typical_fit: float
    duration: float  # the logarithm of its length over the typical one
    hurry: float  # the same, but zero where it is no shorter
    length: float  # the logarithm of the typical length in seconds
    before: float  # speech about as loud as the word, just before it, from 0 to 1
    earlier: float  # the same, reaching further back
    lead_in: float  # the same as `earlier`, of speech that is fully as loud
    after: float  # speech about as loud as the word, just after it
    noise: float  # the loudness of the pauses, from 0 for harmless to 1 for as loud as the word
    context: Singles  # the level and the probabilities of speech, in stretches before and after the word
    states: Singles  # as in the `Match`

    def without_context(self, before: bool, after: bool) -> Evidence:
        """As if the sound had been cut off before the word, or after it."""
        is_cut = np.repeat([before, after], [3 * len(_BEFORE), 3 * len(_AFTER)])
        names = ["before", "earlier", "lead_in", "noise"] * before + ["after"] * after
        return self._replace(context=self.context * ~is_cut, **dict.fromkeys(names, 0))  # type: ignore[arg-type]


NAMED = Evidence._fields[:-2]  # those that are one number each


def evidence_of(match: Match, model: AcousticModel) -> Evidence:
    word, typical, seconds = match.word, model.typical, model.encoder.frame_seconds
    gain, frames, similarity = (float(each[word]) for each in (typical.gain, typical.frames, typical.similarity))
    fit, worst, weakest = _fits(match.similarities)
    duration = math.log((match.stop - match.start) / frames)
    return Evidence(
        match.gain / gain,
        min(match.lead, match.gain + gain) / float(typical.lead[word]),  # finite, if no rival could be said so fast
        0.5 - 0.5 * math.tanh(match.lead / 2),
        math.sqrt(min(max(match.lead / gain, 0), 1)),
        fit,
        worst,
        weakest,
        (fit + worst) / 2 / similarity,
        similarity,
        duration,
        min(duration, 0.0),
        math.log(frames * seconds),
        *_surroundings(match.speech, match.loudness, match.start, match.stop, seconds),
        _context(match),
        match.states,
    )


@kernel
def _fits(cosines: Singles) -> tuple[float, float, float]:
    count, worst, soft = len(cosines), 1.0, 0.0
    third = min(max(round(count / 3), 2), count)
    for first in range(count - third + 1):
        worst = min(worst, float(cosines[first : first + third].mean()))
    for state in range(count):
        soft += math.exp(-_HARDNESS * cosines[state]) / count
    return float(cosines.mean()), worst, -math.log(soft) / _HARDNESS


def _context(match: Match) -> Singles:
    """What is unknown counts as silence. Speech counts up to the frame after the word, as a stream knows no more."""
    before, after, speech = sum(_BEFORE), sum(_AFTER), match.speech[: match.stop + 1]
    rows = np.zeros((before + len(match.loudness) + after, 3), np.float32)
    rows[before:-after, 0] = relative_levels(match.loudness, slice(match.start, match.stop)) + 1
    rows[before:][: len(speech), 1:] = speech
    around = np.concatenate([rows[match.start :][:before], rows[before + match.stop :][:after]])
    return np.asarray(_AVERAGING @ around).ravel()


@kernel
def _nearness(below_db: float, range_db: float) -> float:
    """1 for a sound as loud as the word, falling to 0 at `range_db` below it."""
    return min(max(1 - below_db / range_db, 0), 1)


@kernel
def _surroundings(
    speech: Singles, loudness: Singles, start: int, stop: int, seconds: float
) -> tuple[float, float, float, float, float]:
    """`loudness` may reach past the end of `speech`, as the encoder lags."""
    power, ahead = 1e-30, round(_JUST_AFTER / seconds)
    for t in range(start, stop):
        power += loudness[t] ** 2 / (stop - start)
    before = earlier = lead_in = after = noise = pauses = 0.0
    for t in range(min(len(loudness), max(len(speech), stop + ahead))):
        below_db = -10 * math.log10(loudness[t] ** 2 / power + 1e-9)
        as_loud = _nearness(below_db, _QUIETER_DB)
        if t < start:
            before += (speech[t, 0] * as_loud - before) * -math.expm1(-seconds / _JUST_BEFORE)
            earlier += (speech[t, 0] * as_loud - earlier) * -math.expm1(-seconds / _EARLIER)
            fully_as_loud = _nearness(below_db, _SAME_TALKER_DB)
            lead_in += (speech[t, 0] * fully_as_loud - lead_in) * -math.expm1(-seconds / _EARLIER)
        elif stop <= t < stop + ahead:
            after += speech[stop - 1, 1] * as_loud / ahead
        if (t < start or t >= stop) and t < len(speech):
            weight = (1 - speech[t, 0]) * (loudness[t] > 0) * seconds
            noise, pauses = noise + weight * _nearness(below_db, _CLEAR_DB), pauses + weight
    return before, earlier, lead_in, after, noise / (pauses + _JUST_BEFORE)
