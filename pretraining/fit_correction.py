"""Fitting the linear map from the encoder's frames of synthetic speech to those of people who say the same."""

from collections.abc import Sequence

import numpy as np

from earmark.arrays import Singles, pick
from earmark.parallel import one_blas_thread, ordered_map
from earmark.speech.acoustic.frame_model import unit
from earmark.speech.acoustic.vectors import MOVES, speech_probability, vector_scores, vectors_of
from earmark.speech.alignment.lexicon import Lexicon, with_filler
from earmark.speech.features.clip import Clip, EncodedClip
from earmark.speech.features.encoder import Encoder
from earmark.speech.features.matrix import Matrix
from earmark.speech.synthesis.espeak import speak
from earmark.speech.synthesis.languages import Language
from earmark.speech.synthesis.voices import VARIANTS, random_voice
from pretraining import synthetic
from pretraining.store import Utterance

_LONGEST, _MOST_OF_A_LANGUAGE = 800, 700  # frames of mel powers, and sentences
_LEAST_COSINE = 0.3  # below it, the alignment has failed or the transcript is wrong
_RIDGE = 0.1


def fit_correction(encoder: Encoder, utterances: Sequence[Utterance]) -> Matrix:
    """Ridge regression towards no change, scaled so that frames keep their length on the whole."""
    by_language: dict[str, list[Utterance]] = {}
    for each in utterances:
        if synthetic.voice_of(each.label) and each.label.path != synthetic.PATH and len(each.log_powers) < _LONGEST:
            by_language.setdefault(each.label.language, []).append(each)
    chosen = [each for own in by_language.values() for each in own[:_MOST_OF_A_LANGUAGE]]
    with one_blas_thread:
        pairs = ordered_map(lambda n: _aligned(encoder, chosen[n], np.random.default_rng(n)), range(len(chosen)))
        made, real = (np.concatenate(side, dtype=np.float64) for side in zip(*filter(None, pairs), strict=True))
    moments, scale = made.T @ made, (made * real).sum() / (made * made).sum()
    ridge = _RIDGE * np.trace(moments) / len(moments) * np.eye(len(moments))
    return Matrix.quantised(np.linalg.solve(moments + ridge, made.T @ real / scale + ridge))


def _aligned(encoder: Encoder, utterance: Utterance, rng: np.random.Generator) -> tuple[Singles, Singles] | None:
    """The directions of a synthetic reading and of the real one. Each synthetic frame is a state of one long chain."""
    voice = random_voice(pick(Language.named(utterance.label.language).accents, rng), pick(VARIANTS, rng), rng)
    readings = encoder.bank.powers(speak(utterance.label.text, voice).at_rate()), utterance.powers()
    frames, real = (EncodedClip.of(Clip(powers, slice(None)), encoder).frames for powers in readings)
    made, real = vectors_of(frames[speech_probability(frames)[:, 0] > 0.5]), vectors_of(real)
    if not 3 < len(made) < len(real) * 1.5:
        return None
    states = Lexicon(np.array([len(made)]), MOVES).states_of(with_filler(vector_scores(real, real @ unit(made).T)), 0)
    made, real = made[states[states >= 0], :-1], real[states >= 0, :-1]
    return (made, real) if np.vecdot(unit(made), unit(real)).mean() > _LEAST_COSINE else None
