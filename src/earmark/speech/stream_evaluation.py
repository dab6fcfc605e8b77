"""How well a model listens to long recordings: misses against false alarms an hour."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earmark.audio import decoder
from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_map
from earmark.speech.corpus import Corpus, Take, read_corpus, word_key
from earmark.speech.decoding.events import Event
from earmark.speech.recognizer import Recognizer

SENSITIVITIES = 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95


class OperatingPoint(NamedTuple):
    """At one `sensitivity`: the share of words `missed`, which is None if none was said, and the false alarms."""

    sensitivity: float
    missed: float | None
    false_alarms: int
    false_alarms_per_hour: float


@dataclass(frozen=True)
class StreamEvaluation:
    """Of `hours` of sound, in which the model's words were `said` so many times."""

    hours: float
    said: int
    points: list[OperatingPoint]

    def sensitivity_for(self, false_alarms_per_hour: float) -> float | None:
        """The highest of the sensitivities tried that kept to this rate, if any did."""
        return max(
            (each.sensitivity for each in self.points if each.false_alarms_per_hour <= false_alarms_per_hour),
            default=None,
        )


def evaluate_stream(model: Recognizer, corpus: Corpus, *, progress: Progress = quietly) -> StreamEvaluation:
    """Listen to whole recordings, and compare the events with their labels.

    Parameters
    ----------
    model
        Its words all get each sensitivity in turn, whatever their own.
    corpus
        Long recordings with labels. Any other event in them is a false alarm, as is any event in a recording
        of `_other_` or `_background_noise_`.
    progress
        Called with the name of a stage, the steps that are done, and the steps in all.

    Returns
    -------
    StreamEvaluation
        The misses and false alarms at each of a range of sensitivities.
    """
    by_path = defaultdict[Path, list[Take]](list)
    for take in read_corpus(corpus):
        if take.is_transcript:
            raise EarmarkError(f"{take}: has a transcript, and listening is measured on words with their times.")
        by_path[take.path].append(take)
    known, eager = set(map(word_key, model.words)), replace(model, sensitivity=SENSITIVITIES[-1], word_sensitivities={})

    def listen(path: Path) -> tuple[float, list[float], list[float]]:
        with decoder.blocks(path) as (rate, blocks):
            events = list((listener := eager.listener(rate)).events(blocks))
        return listener.seconds, *_strengths(events, [take for take in by_path[path] if word_key(take.word) in known])

    seconds, own_hits, own_alarms = zip(*tracked_map(listen, list(by_path), "Listening", progress), strict=True)
    hours, hits, alarms = sum(seconds) / 3600, np.concatenate(own_hits), np.concatenate(own_alarms)

    def point(sensitivity: float) -> OperatingPoint:
        least = round(1 - sensitivity, 3)
        count = int((alarms >= least).sum())
        return OperatingPoint(sensitivity, float((hits < least).mean()) if len(hits) else None, count, count / hours)

    return StreamEvaluation(hours, len(hits), list(map(point, SENSITIVITIES)))


def _strengths(events: list[Event], said: list[Take]) -> tuple[list[float], list[float]]:
    """Of the strongest event for each word that was `said`, or 0, and of all the other events."""
    middles, unused, hits = np.array([(each.start + each.end) / 2 for each in events]), set(range(len(events))), []
    for take in said:
        inside = range(*np.searchsorted(middles, take.span or (0, np.inf)))
        own = [number for number in inside if number in unused and word_key(events[number].word) == word_key(take.word)]
        best = max(own, key=lambda number: events[number].strength, default=None)
        hits.append(0.0 if best is None else events[best].strength)
        unused.discard(best)
    return hits, [events[number].strength for number in unused]
