"""The string of words in a recording."""

from dataclasses import dataclass

from earmark.audio.endpoints import spoken_part
from earmark.audio.sound import Sound
from earmark.speech.decoding.frames import ScoreStream, seconds_at
from earmark.speech.decoding.grammar import Grammar
from earmark.speech.decoding.graph import Graph
from earmark.speech.lexicon import OTHER, PAUSE
from earmark.speech.recipe import Scorer

_OTHER_COST = 1.0  # for each frame of speech that is left out of the transcript


@dataclass(frozen=True)
class Transcript:
    """`times` has each word's start and end, in seconds."""

    words: list[str]
    times: list[tuple[float, float]]


class Transcriber:
    """Threads may share one."""

    def __init__(self, words: tuple[str, ...], scorer: Scorer, grammar: str | None) -> None:
        allowed = Grammar.of_any(len(words), repeated=True) if grammar is None else Grammar.parse(grammar, words)
        self._words, self._scorer, self._graph = (
            words,
            scorer,
            Graph.of(allowed, scorer.lexicon, scorer.word_cost, False),
        )

    def transcribe(self, sound: Sound) -> Transcript:
        powers = self._scorer.bank.powers(sound.at_rate())
        if not spoken_part(powers):
            return Transcript([], [])
        scores = ScoreStream(self._scorer).push(powers, last=True)[0]
        scores[:, PAUSE] = scores[:, OTHER].clip(_OTHER_COST) - _OTHER_COST
        found, stride = self._graph.words_on(self._graph.best_path(scores)), self._scorer.pace.stride
        times = [
            (seconds_at(each.start, stride, sound.seconds), seconds_at(each.stop, stride, sound.seconds))
            for each in found
        ]
        return Transcript([self._words[each.word] for each in found], times)
