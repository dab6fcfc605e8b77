"""The named features by which a candidate is judged. Each changes smoothly with the sound."""

from typing import Any, NamedTuple

import numpy as np

from earmark.arrays import Singles
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.features.clip import levels_of, relative_amplitudes
from earmark.traceable import arange, look_up

_JUST_BEFORE, _EARLIER, _JUST_AFTER = 0.1, 0.4, 0.16  # seconds: the first two are time constants
_QUIETER_DB, _CLEAR_DB = 15.0, 30.0  # below the word: speech that is not its speaker's, and noise that is harmless
_SAME_TALKER_DB = 4.0  # below the word: speech that it may well be the end of
_RANGES_DB = np.array(
    [[_QUIETER_DB], [_QUIETER_DB], [_SAME_TALKER_DB], [_CLEAR_DB]]
)  # `before` to `lead_in`, and `noise`
_TIME_CONSTANTS = np.array([[_JUST_BEFORE], [_EARLIER], [_EARLIER]])
_HARDNESS = 6.0  # of the soft minimum
_BEFORE, _AFTER = (7, 4, 2, 2), (1, 2, 2)  # frames in each stretch of a word's context
_AVERAGING = np.diag(1 / np.array(_BEFORE + _AFTER, np.float32)).repeat(_BEFORE + _AFTER, axis=1)
_OFFSETS = np.arange(-sum(_BEFORE), sum(_AFTER))  # from the word's start, and then from its stop
_SILENCE = np.zeros((len(_OFFSETS), 2), np.float32)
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
    typical, seconds = model.typical, model.encoder.frame_seconds
    gain, lead, frames, similarity = (
        look_up(each, match.word).item() for each in (typical.gain, typical.lead, typical.frames, typical.similarity)
    )
    fit, worst, weakest = _fits(match.similarities)
    duration = np.log((match.stop - match.start) / frames)
    amplitudes = relative_amplitudes(match.loudness, slice(match.start, match.stop))
    return Evidence(
        match.gain / gain,
        np.minimum(match.lead, match.gain + gain) / lead,  # finite, if no rival could be said so fast
        0.5 - 0.5 * np.tanh(match.lead / 2),
        np.sqrt(_within_0_and_1(match.lead / gain)),
        fit,
        worst,
        weakest,
        (fit + worst) / 2 / similarity,
        similarity,
        duration,
        np.minimum(duration, 0.0),
        np.log(frames * seconds),
        *_surroundings(match, amplitudes, seconds),
        _context(match, amplitudes),
        match.states,
    )


def _within_0_and_1(values: Any) -> Any:
    return np.minimum(np.maximum(values, 0), 1)  # in a third of the time of `np.clip`


def _fits(cosines: Singles) -> tuple[float, float, float]:
    count, sums = cosines.shape[0], np.concatenate([[0.0], cosines]).cumsum()
    third = np.minimum(np.maximum((count + 1) // 3, 2), count)
    soft = np.exp(-_HARDNESS * cosines).sum() / count
    return sums[-1] / count, (sums[third:] - sums[:-third]).min() / third, -np.log(soft) / _HARDNESS


def _context(match: Match, amplitudes: Singles) -> Singles:
    """What is unknown counts as silence. Speech counts up to the frame after the word, as a stream knows no more."""

    def around(rows: Singles) -> Singles:
        padded = np.concatenate([_SILENCE[:, : rows.shape[1]], rows, _SILENCE[:, : rows.shape[1]]])
        return padded[frames]

    frames = np.where(_OFFSETS < 0, match.start, match.stop) + (_OFFSETS + len(_SILENCE))
    rows = np.concatenate([around(levels_of(amplitudes)[:, None] + 1), around(match.speech[: match.stop + 1])], axis=1)
    return (_AVERAGING @ rows).ravel()


def _surroundings(match: Match, amplitudes: Singles, seconds: float) -> tuple[float, float, float, float, float]:
    """The `amplitudes` may reach past the end of the match's `speech`, as the encoder lags."""
    speech, ahead, rates = match.speech[:, 0], round(_JUST_AFTER / seconds), seconds / _TIME_CONSTANTS
    since_start, since_stop = (arange(0, amplitudes.shape[0]) - edge for edge in (match.start, match.stop))
    is_before, is_after, known = since_start < 0, since_stop >= 0, slice(speech.shape[0])
    # 1 for a sound as loud as the word, falling to 0 at the end of each range.
    nearness = _within_0_and_1(1 + 20 / _RANGES_DB * np.log10(amplitudes + 1e-9))
    fading = np.exp(rates * np.minimum(since_start + 1, 0)) * -np.expm1(-rates) * is_before
    before, earlier, lead_in = (nearness[:3] * fading)[:, known] @ speech
    after = match.speech[match.stop - 1, 1] * (nearness[0] @ (is_after & (since_stop < ahead))) / ahead
    pauses = (1 - speech) * ((is_before | is_after) & (match.loudness > 0))[known]
    return before, earlier, lead_in, after, pauses @ nearness[3, known] / (pauses.sum() + _JUST_BEFORE / seconds)
