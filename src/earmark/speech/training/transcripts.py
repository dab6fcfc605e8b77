"""Finding the words in recordings that have only a transcript: embedded Baum-Welch from a flat start."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from earmark.arrays import Singles
from earmark.audio.sound import Sound
from earmark.errors import EarmarkError
from earmark.parallel import ordered_map
from earmark.progress import Progress
from earmark.speech.acoustic.frame_model import unit
from earmark.speech.acoustic.vectors import MOVES, speech_probability, vector_scores, vectors_of
from earmark.speech.alignment.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.corpus import Take
from earmark.speech.corpus.sounds import map_takes
from earmark.speech.features.clip import PADDING, Clip, EncodedClip
from earmark.speech.features.tdnn import shipped_encoder
from earmark.speech.limits import MOST_WORDS_IN_A_TRANSCRIPT

_ROUNDS = 12
_FRAMES_PER_STATE, _FEWEST_STATES, _MOST_STATES = 2, 3, 8
_SOFTENING = 0.15  # keeps the alignments soft, so that they can still move


class _Utterance(NamedTuple):
    vectors: Singles
    spoken: float  # frames
    words: list[int]


def cut_into_words(transcripts: Sequence[Take], progress: Progress) -> list[Take]:
    """A take for each word of each transcript. Cuts fall in the middle of pauses, so no sound is left over."""
    vocabulary = {word: n for n, word in enumerate(sorted({w for take in transcripts for w in take.word.split()}))}
    utterances = map_takes(
        lambda n, sound: _utterance(vocabulary, transcripts[n], sound), transcripts, "Reading transcripts", progress
    )
    usual = np.median([each.spoken / len(each.words) for each in utterances])
    tightest = min(len(each.vectors) // len(each.words) for each in utterances)
    states = min(int(np.clip(usual // _FRAMES_PER_STATE, _FEWEST_STATES, _MOST_STATES)), tightest)
    sums = np.zeros((len(vocabulary), states, utterances[0].vectors.shape[1]), np.float32)
    for number in range(_ROUNDS):
        progress("Finding the words", number, _ROUNDS)
        prototypes, sums = unit(sums), np.zeros_like(sums)
        for each, own in zip(utterances, ordered_map(partial(_expect, prototypes), utterances), strict=True):
            np.add.at(sums, each.words, own)
    return [cut for take, each in zip(transcripts, utterances, strict=True) for cut in _cut(unit(sums), take, each)]


def _utterance(vocabulary: dict[str, int], take: Take, sound: Sound) -> _Utterance:
    encoder, words = shipped_encoder(), take.word.split()
    if len(words) > MOST_WORDS_IN_A_TRANSCRIPT:
        raise EarmarkError(f"{take}: has {len(words)} words, and the limit is {MOST_WORDS_IN_A_TRANSCRIPT}.")
    powers = encoder.bank.powers(sound.at_rate())
    if (count := len(powers) // encoder.stride) < 2 * len(words):
        raise EarmarkError(f"{take}: is too short for its {len(words)} words.")
    frames = EncodedClip.of(Clip(powers, slice(None)), encoder).frames[PADDING // encoder.stride :][:count]
    return _Utterance(
        vectors_of(frames), float(speech_probability(frames)[:, 0].sum()), [vocabulary[word] for word in words]
    )


def _scored(prototypes: Singles, utterance: _Utterance) -> tuple[Lexicon, Singles]:
    """With the utterance's words, in order, as a vocabulary of their own."""
    own = prototypes[utterance.words]
    scores = vector_scores(utterance.vectors, utterance.vectors @ own.reshape(-1, own.shape[2]).T)
    if not own.any():  # a flat start: every state is just speech
        scores[:, OTHER:] = scores[:, OTHER, None]
    return Lexicon(np.full(len(own), own.shape[1]), MOVES), scores * np.float32(_SOFTENING)


def _expect(prototypes: Singles, utterance: _Utterance) -> Singles:
    """For each state of each of its words, the expected sum of the vectors."""
    (lexicon, scores), words = _scored(prototypes, utterance), range(len(utterance.words))
    shares = lexicon.posteriors(scores, words)[:, lexicon.columns(words) != PAUSE]
    return np.asarray(shares.T @ utterance.vectors, np.float32).reshape(len(words), *prototypes.shape[1:])


def _cut(prototypes: Singles, take: Take, utterance: _Utterance) -> list[Take]:
    (lexicon, scores), words = _scored(prototypes, utterance), range(len(utterance.words))
    path, pauses = lexicon.align(scores, words), np.flatnonzero(lexicon.columns(words) == PAUSE)[1:-1]
    middles = (np.searchsorted(path, pauses) + np.searchsorted(path, pauses, "right")) // 2
    start, end = take.span or (0, np.inf)
    cuts = np.minimum(start + np.r_[0, middles, len(path) + 1] * shipped_encoder().frame_seconds, end).tolist()
    return [
        replace(take, word=word, span=(cuts[n], cuts[n + 1]), is_transcript=False, place=n)
        for n, word in enumerate(take.word.split())
    ]
