"""Reading and analysing a whole corpus, with every fault reported at once."""

import logging
from collections import defaultdict
from dataclasses import replace

import numpy as np

from earmark.audio.faults import faults_of
from earmark.audio.sound import RATE, Sound
from earmark.audio.spectrum import FRAME_SECONDS, Bank
from earmark.audio.utterances import split_at_pauses
from earmark.errors import EarmarkError
from earmark.progress import Progress
from earmark.speech.corpus import NOISE, OTHER, Corpus, Take, read_corpus
from earmark.speech.corpus.sounds import map_takes
from earmark.speech.features.clip import Clip
from earmark.speech.limits import LONGEST_WORD, check_word_count
from earmark.speech.training.copies import fingerprint, originals
from earmark.speech.training.training_set import Example, TrainingSet
from earmark.speech.training.transcripts import cut_into_words

_log = logging.getLogger("earmark")
_PAUSE, _SEVERAL = 0.35, 3  # seconds between the utterances of a long take, and how many are too many
_UNUSABLE = "is silent or too long. Record it again."


def read_training_set(
    corpus: Corpus, bank: Bank, progress: Progress, context: float = 0, highest_rate: float = RATE
) -> TrainingSet:
    """Silent takes and copies are logged and left out. A word from a transcript keeps `context` seconds around it."""
    listed = read_corpus(corpus)
    check_word_count(len({word for take in listed for word in take.spellings()} - {NOISE, OTHER}))
    if transcripts := [take for take in listed if take.is_transcript]:
        listed = [take for take in listed if not take.is_transcript] + cut_into_words(transcripts, progress)

    widened = [_with_context(take, context) for take in listed]

    def analyse(number: int, sound: Sound) -> Example | Sound | str:
        take = listed[number]
        return sound if take.word in (NOISE, OTHER) else example_of(take, widened[number], sound, bank, highest_rate)

    examples, sounds = [], {NOISE: dict[Take, Sound](), OTHER: dict[Take, Sound]()}
    for take, outcome in zip(listed, map_takes(analyse, widened, "Reading", progress), strict=True):
        if isinstance(outcome, Sound):
            sounds[take.word][take] = outcome
        elif isinstance(outcome, str):
            _log.warning("%s: %s, so it is left out.", take, outcome)
        else:
            examples.append(outcome)
    words = {example.take.word for example in examples}
    lost = {take.word: take.path.parent for take in listed if take.word not in words and take.word not in sounds}
    if problems := [f"{folder}: every take of '{word}' {_UNUSABLE}" for word, folder in lost.items()]:
        raise EarmarkError("\n".join(problems))
    return TrainingSet(tuple(sorted(words)), _without_copies(examples), list(sounds[NOISE].values()), sounds[OTHER])


def _with_context(take: Take, context: float) -> Take:
    if take.place is None or take.span is None:
        return take
    return replace(take, span=(max(take.span[0] - context, 0), take.span[1] + context))


def example_of(take: Take, widened: Take, sound: Sound, bank: Bank, highest_rate: float = RATE) -> Example | str:
    """Or else what makes the take unusable. `sound` is that of `widened`, which is the take with its context."""
    if not (clip := Clip.of(sound, bank, highest_rate)):
        return "is silent"
    if len(clip.powers[clip.spoken]) * FRAME_SECONDS > LONGEST_WORD:
        return f"holds over {LONGEST_WORD} seconds of speech, too much for one word"
    if sound.seconds > LONGEST_WORD and (count := len(split_at_pauses(sound, _PAUSE))) >= _SEVERAL:
        return f"holds {count} utterances (`earmark split` cuts them into takes)"
    if take.place is None or take.span is None or widened.span is None:
        clip = replace(clip, is_correction=take.is_correction)
        return Example(take, clip, sound.seconds, faults_of(sound), fingerprint(sound))
    (start, end), first = take.span, widened.span[0]
    around = round((start - first) / FRAME_SECONDS), max(round((first + sound.seconds - end) / FRAME_SECONDS), 0)
    own = Sound(sound.samples[round((start - first) * sound.rate) : round((end - first) * sound.rate)], sound.rate)
    return Example(take, replace(clip, context=around), end - start, [], fingerprint(own))


def _without_copies(examples: list[Example]) -> list[Example]:
    """A copy would count twice, and would flatter any estimate for which its original was held out."""
    by_word, kept = defaultdict[str, list[Example]](list), list[Example]()
    for example in examples:
        by_word[example.take.word].append(example)
    for own in by_word.values():
        for example, original in zip(own, originals(np.array([each.fingerprint for each in own])), strict=True):
            if own[original] is example:
                kept.append(example)
            else:
                _log.warning("%s: is a copy of %s, so it is left out.", example.take, own[original].take)
    return kept
