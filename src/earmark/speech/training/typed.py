"""Learning a word from its text, through synthetic voices."""

import numpy as np

from earmark.parallel import ordered_map
from earmark.speech.acoustic.word_statistics import WordStatistics
from earmark.speech.features.clip import Clip
from earmark.speech.features.mel import WHISPER_BANK
from earmark.speech.synthesis.espeak import speak
from earmark.speech.synthesis.languages import Language
from earmark.speech.synthesis.voices import speaker
from earmark.speech.training.enrolment import Enrolment

VOICES = 16
_WEIGHT = 0.5  # of all the voices together, against one real take


def synthetic_takes(text: str, language: Language, highest_rate: float, voices: int = VOICES) -> list[Clip]:
    clips = ordered_map(lambda n: Clip.of(speak(text, speaker(n, language)), WHISPER_BANK, highest_rate), range(voices))
    return list(filter(None, clips))


def typed_statistics(enrolment: Enrolment, clips: list[Clip], known: WordStatistics | None = None) -> WordStatistics:
    """Synthetic voices are too much alike to say how people differ, so together they make one faint take."""
    parts = [each.statistics for each in enrolment.word(clips, known)]
    sums, log_frames = np.mean([each.sums for each in parts], axis=0), np.mean([each.log_frames for each in parts])
    sums[0, :, :-1] = enrolment.encoder.corrected(sums[0, :, :-1])
    own = WordStatistics(_WEIGHT * sums, np.ones(1, np.float32), np.zeros_like(sums[0]), float(log_frames), 0, 0)
    return WordStatistics.merged([known, own] if known else [own])
