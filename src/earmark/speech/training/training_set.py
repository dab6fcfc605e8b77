"""A corpus that has been read and analysed, with every fault reported at once."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from earmark.arrays import Bools, Ints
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
from earmark.speech.summaries import TrainedOn
from earmark.speech.training.transcripts import cut_into_words

_log = logging.getLogger("earmark")
_BATCH = 16  # files read in one task


class Example(NamedTuple):
    take: Take
    clip: Clip
    seconds: float
    faults: list[str]


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """`noise` is of the user's room, and `others` is speech that is not one of the words."""

    words: tuple[str, ...]
    examples: Sequence[Example]
    noise: Sequence[Sound] = ()
    others: Sequence[Sound] = ()

    def select(self, chosen: Bools) -> "TrainingSet":
        return replace(self, examples=list(compress(self.examples, chosen)))

    @cached_property
    def takes(self) -> list[Take]:
        return [example.take for example in self.examples]

    @cached_property
    def clips(self) -> list[Clip]:
        return [example.clip for example in self.examples]

    def clips_of(self, word: int) -> list[Clip]:
        return list(compress(self.clips, self.labels == word))

    @cached_property
    def labels(self) -> Ints:
        numbers = {word: number for number, word in enumerate(self.words)}
        return np.array([numbers[take.word] for take in self.takes], np.int64)

    @cached_property
    def speakers(self) -> list[str]:
        return sorted({take.speaker for take in self.takes if take.speaker})

    @property
    def by_speaker(self) -> bool:
        return len(self.speakers) > 1

    @cached_property
    def groups(self) -> Ints:
        """What is held out together: a speaker's takes or, without two known speakers, each word's nth take."""
        if self.by_speaker:
            return np.unique([take.speaker or "" for take in self.takes], return_inverse=True)[1]
        return self.take_numbers

    @cached_property
    def take_numbers(self) -> Ints:
        numbers = np.empty(len(self.takes), np.int64)
        for word in range(len(self.words)):
            numbers[self.labels == word] = np.arange((self.labels == word).sum())
        return numbers

    def summary(self) -> TrainedOn:
        """Its rate is the one that all but a few of the clips are within."""
        rate = min(float(np.quantile([clip.rate for clip in self.clips], 0.8, method="higher")), RATE)
        seconds = round(sum(example.seconds for example in self.examples), 1)
        return TrainedOn(np.bincount(self.labels).tolist(), len(self.speakers), seconds, rate)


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
    outcomes = list(zip(listed, chain.from_iterable(batches), strict=True))
    if problems := [str(outcome) for _, outcome in outcomes if isinstance(outcome, EarmarkError)]:
        raise EarmarkError("\n".join(problems))
    examples = [
        outcome
        for take, outcome in outcomes
        if not isinstance(outcome, Sound | EarmarkError) and _is_usable(take, outcome)
    ]
    words = {example.take.word for example in examples if example}
    if lost := {take.word: take.path.parent for take in listed if take.word not in words | {NOISE, OTHER}}:
        lines = (
            f"{folder}: every take of '{word}' is silent or too long. Record it again." for word, folder in lost.items()
        )
        raise EarmarkError("\n".join(lines))
    sounds = (
        [sound for take, sound in outcomes if isinstance(sound, Sound) and take.word == kind] for kind in (NOISE, OTHER)
    )
    return TrainingSet(tuple(sorted(words)), list(filter(None, examples)), *sounds)


def check_word_count(count: int) -> None:
    if count > MOST_WORDS:
        raise EarmarkError(f"That makes {count:,} different words, and the limit is {MOST_WORDS:,}.")


def _example(take: Take, bank: Bank, context: float, highest_rate: float) -> Example | None:
    if take.place is None or take.span is None:
        with taking_turns:
            faults = faults_of(sound := take.read())
        clip = Clip.of(sound, bank, highest_rate)
        return Example(take, clip, sound.seconds, faults) if clip else None
    (start, end), before = take.span, min(context, take.span[0])
    sound = replace(take, span=(start - before, end + context)).read()
    around = round(before / FRAME_SECONDS), max(round((sound.seconds - before - end + start) / FRAME_SECONDS), 0)
    clip = Clip.of(sound, bank, highest_rate)
    return Example(take, replace(clip, context=around), end - start, []) if clip else None


def _is_usable(take: Take, example: Example | None) -> bool:
    if example is None:
        _log.warning("%s: is silent, so it is left out.", take)
        return False
    if (example.clip.spoken.stop - example.clip.spoken.start) * FRAME_SECONDS > LONGEST_WORD:
        _log.warning(
            "%s: holds over %d seconds of speech, too much for one word, so it is left out.", take, LONGEST_WORD
        )
        return False
    return True
