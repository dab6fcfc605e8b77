"""Reading and analysing a whole corpus, with every fault reported at once."""

import logging
from dataclasses import replace
from itertools import chain

from earmark.audio.faults import faults_of
from earmark.audio.sound import RATE, Sound
from earmark.audio.spectrum import FRAME_SECONDS, Bank
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.parallel import taking_turns
from earmark.progress import Progress, tracked_map
from earmark.speech.corpus import NOISE, OTHER, Corpus, Take, read_corpus
from earmark.speech.features.clip import Clip
from earmark.speech.limits import LONGEST_WORD, MOST_WORDS
from earmark.speech.training.training_set import Example, TrainingSet
from earmark.speech.training.transcripts import cut_into_words

_log = logging.getLogger("earmark")
_UNUSABLE = "is silent or too long. Record it again."
_BATCH = 16  # files read in one task


def read_training_set(
    corpus: Corpus, bank: Bank, progress: Progress, context: float = 0, highest_rate: float = RATE
) -> TrainingSet:
    """Silent takes are logged and left out. A word that is cut from a transcript keeps `context` seconds around it."""
    listed = read_corpus(corpus)
    check_word_count(len({word for take in listed for word in take.spellings()} - {NOISE, OTHER}))
    if transcripts := [take for take in listed if take.is_transcript]:
        listed = [take for take in listed if not take.is_transcript] + cut_into_words(transcripts, progress)

    def read(take: Take) -> Example | Sound | EarmarkError | None:
        try:
            return take.read() if take.word in (NOISE, OTHER) else _example(take, bank, context, highest_rate)
        except EarmarkError as error:
            return error

    batches = tracked_map(lambda batch: list(map(read, listed[batch])), spans(len(listed), _BATCH), "Reading", progress)
    examples, problems, sounds = [], [], {NOISE: list[Sound](), OTHER: list[Sound]()}
    for take, outcome in zip(listed, chain.from_iterable(batches), strict=True):
        if isinstance(outcome, EarmarkError):
            problems.append(str(outcome))
        elif isinstance(outcome, Sound):
            sounds[take.word].append(outcome)
        elif outcome is None:
            _log.warning("%s: is silent, so it is left out.", take)
        elif len(outcome.clip.powers[outcome.clip.spoken]) * FRAME_SECONDS > LONGEST_WORD:
            _log.warning(
                "%s: holds over %d seconds of speech, too much for one word, so it is left out.", take, LONGEST_WORD
            )
        else:
            examples.append(outcome)
    words = {example.take.word for example in examples}
    lost = {take.word: take.path.parent for take in listed if take.word not in words and take.word not in sounds}
    if problems := problems or [f"{folder}: every take of '{word}' {_UNUSABLE}" for word, folder in lost.items()]:
        raise EarmarkError("\n".join(problems))
    return TrainingSet(tuple(sorted(words)), examples, sounds[NOISE], sounds[OTHER])


def check_word_count(count: int) -> None:
    if count > MOST_WORDS:
        raise EarmarkError(f"That makes {count:,} different words, and the limit is {MOST_WORDS:,}.")


def _example(take: Take, bank: Bank, context: float, highest_rate: float) -> Example | None:
    if take.place is None or take.span is None:
        sound = take.read()
        with taking_turns:
            faults = faults_of(sound)
        clip = Clip.of(sound, bank, highest_rate)
        return Example(take, clip, sound.seconds, faults) if clip else None
    (start, end), before = take.span, min(context, take.span[0])
    sound = replace(take, span=(start - before, end + context)).read()
    around = round(before / FRAME_SECONDS), max(round((sound.seconds - before - end + start) / FRAME_SECONDS), 0)
    clip = Clip.of(sound, bank, highest_rate)
    return Example(take, replace(clip, context=around), end - start, []) if clip else None
