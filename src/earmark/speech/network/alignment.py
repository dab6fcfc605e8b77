"""A first alignment of takes with their words' states, for the recipes that then learn to score those states."""

from dataclasses import dataclass

import numpy as np

from earmark.arrays import Ints, Singles
from earmark.audio import cepstra, endpoints
from earmark.hmm.sequences import Sequences, bounds_of
from earmark.speech.discriminants import SharedGaussians
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.recipe import Lesson

_FRAMES_PER_STATE = 6  # of 10 ms; a state takes at least 20 ms, so a word may be said three times as fast
_FEWEST_STATES, MOST_STATES = 5, 60
_MARGIN = 25  # frames beyond the spoken part that a word may still claim
_FLOOR = 1e-5  # low enough to hear a final f
_ROUNDS = 5
ROOM_AROUND = 100  # frames that are kept on each side of a word


@dataclass(frozen=True)
class Aligned:
    """A take's mel powers, each frame's column, and the frames from `start` to `stop` that are not pause."""

    powers: Singles
    columns: Ints
    start: int
    stop: int


def align_lesson(lesson: Lesson) -> tuple[Lexicon, list[Aligned]]:
    """Cut the spoken parts into equal segments, and refine those by Viterbi under one Gaussian a state."""
    spoken = [endpoints.spoken_part(clip.frames) or slice(0, len(clip.frames)) for clip in lesson.clips]
    lengths = np.array([part.stop - part.start for part in spoken])
    usual = np.array([np.median(lengths[lesson.labels == word]) for word in range(lesson.word_count)])
    lexicon = Lexicon(np.clip(np.rint(usual / _FRAMES_PER_STATE), _FEWEST_STATES, MOST_STATES).astype(np.int64))
    order = np.argsort(lesson.labels, kind="stable").tolist()
    windows, segments = [], []
    for take in order:
        word, part = lesson.labels[take], spoken[take]
        margin = max(_MARGIN, lexicon.states[word] - lengths[take])
        windows.append(np.arange(part.start - margin, part.stop + margin))
        inside = lexicon.firsts[word] + np.arange(lengths[take]) * lexicon.states[word] // lengths[take]
        segments.append(np.pad(inside, margin, constant_values=PAUSE))
    columns = np.concatenate(segments)
    frames = np.empty((len(columns), 3 * cepstra.COEFFICIENTS), np.float32)
    joined = Sequences(frames, bounds_of(list(map(len, windows))))
    for take, window, out in zip(order, windows, joined.split(frames), strict=True):
        out[:] = _features(lesson.clips[take].frames, window, spoken[take])
    cuts = np.searchsorted(lesson.labels[order], np.arange(lesson.word_count + 1))
    for _ in range(_ROUNDS):
        gaussians = SharedGaussians.fit(frames, columns, lexicon.width)
        for word in range(lesson.word_count):
            bounds = joined.bounds[cuts[word] : cuts[word + 1] + 1]
            own = slice(bounds[0], bounds[-1])
            columns[own] = _realigned(lexicon, word, gaussians, frames[own], bounds - bounds[0])
    found = dict(zip(order, zip(windows, joined.split(columns), strict=True), strict=True))
    return lexicon, [_aligned(clip.frames, *found[take]) for take, clip in enumerate(lesson.clips)]


def _realigned(lexicon: Lexicon, word: int, gaussians: SharedGaussians, frames: Singles, bounds: Ints) -> Ints:
    """As a vocabulary of its own, so that no other word's states are scored."""
    own = np.array([PAUSE, OTHER, *lexicon.columns[word][1:-1]])
    scores = SharedGaussians(gaussians.weights[:, own], gaussians.offsets[own]).scores(frames)
    return own[Lexicon(lexicon.states[[word]]).align(scores, bounds, 0)]


def _features(powers: Singles, window: Ints, spoken: slice) -> Singles:
    """Beyond the clip lies silence. The floor covers the clip's own noise, so that all pauses look alike."""
    noise, peak = np.sort(powers, axis=0)[len(powers) // 10], powers[spoken].mean(axis=1).max()
    noise *= len(powers) - (spoken.stop - spoken.start) > len(powers) // 5  # a tight clip shows no noise
    inside = (window >= 0) & (window < len(powers))
    cleaned = np.maximum(powers.take(window, axis=0, mode="clip") * inside[:, None] - 3 * noise, 0)
    return cepstra.with_differences(cepstra.mfcc(cleaned / peak + np.float32(_FLOOR)))


def _aligned(powers: Singles, window: Ints, found: Ints) -> Aligned:
    columns, inside = np.full(len(powers), PAUSE), (window >= 0) & (window < len(powers))
    columns[window[inside]] = found[inside]
    word = np.flatnonzero(columns != PAUSE)
    start, stop = (int(word[0]), int(word[-1]) + 1) if len(word) else (0, len(powers))
    kept = slice(max(start - ROOM_AROUND, 0), stop + ROOM_AROUND)
    return Aligned(powers[kept], columns[kept], start - kept.start, stop - kept.start)
