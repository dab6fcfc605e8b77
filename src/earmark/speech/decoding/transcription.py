"""The string of words in a recording of any length."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from os import PathLike

import numpy as np

from earmark.arrays import Singles
from earmark.audio import files
from earmark.audio.endpoints import spoken_part
from earmark.audio.stream import PowerStream
from earmark.errors import EarmarkError
from earmark.hmm.sequences import spans
from earmark.speech.decoding.frames import ScoreStream, seconds_at
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import Graph
from earmark.speech.lexicon import OTHER, PAUSE
from earmark.speech.recipe import Scorer

_OTHER_COST = 1.0  # for each frame of speech that is left out of the transcript
_PIECE = 6000  # frames of mel powers that are scored at once


@dataclass(frozen=True)
class Transcript:
    """`times` has each word's start and end, in seconds."""

    words: list[str]
    times: list[tuple[float, float]]


class Transcriber:
    """Threads may share one. It hears nothing above `highest_hz`."""

    def __init__(self, words: tuple[str, ...], scorer: Scorer, highest_hz: float, grammar: str | None) -> None:
        allowed = Grammar.of_any(len(words), repeated=True) if grammar is None else Grammar.parse(grammar, words)
        self._words, self._scorer, self._highest_hz = words, scorer, highest_hz
        self._graph = Graph.of(allowed, scorer.lexicon, scorer.word_cost, endless=False)

    def transcribe_file(self, path: str | PathLike[str]) -> Transcript:
        with files.blocks(path) as (rate, blocks):
            return self.transcribe(blocks, rate, str(path))

    def transcribe(self, blocks: Iterable[Singles], rate: float, name: str = "samples") -> Transcript:
        front = PowerStream(self._scorer.bank, rate, self._highest_hz, name)
        powers = np.concatenate([*map(front.push, blocks), front.push([], last=True)])
        if not front.seconds:
            raise EarmarkError(f"{name}: holds no sound. Record it again, or remove it.")
        if not spoken_part(powers):
            return Transcript([], [])
        found, stride = self._graph.words_on(self._graph.long_path(self._scores(powers))), self._scorer.pace.stride
        times = [
            (seconds_at(each.start, stride, front.seconds), seconds_at(each.stop, stride, front.seconds))
            for each in found
        ]
        return Transcript([self._words[each.word] for each in found], times)

    def _scores(self, powers: Singles) -> Iterator[Singles]:
        scoring = ScoreStream(self._scorer)
        for span in spans(len(powers), _PIECE):
            scores = scoring.push(powers[span], last=span.stop == len(powers))[0]
            scores[:, PAUSE] = scores[:, OTHER].clip(_OTHER_COST) - _OTHER_COST
            yield scores
