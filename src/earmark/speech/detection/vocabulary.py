"""All that a model knows about its words."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from earmark.errors import EarmarkError
from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.corpus import word_key
from earmark.speech.detection.detector import Detector, Verdicts
from earmark.speech.detection.evidence import evidence_of
from earmark.speech.summaries import TrainedOn


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    acoustic: AcousticModel
    detector: Detector
    trained_on: TrainedOn

    def number_of(self, word: str) -> int:
        """Whatever its case and spacing."""
        if (key := word_key(word)) not in (keys := list(map(word_key, self.words))):
            raise EarmarkError(f"The model has no word '{word}'. Its words are: {', '.join(self.words)}.")
        return keys.index(key)

    def prefixes(self, words: Iterable[int]) -> set[int]:
        """Those whose text starts another's, as "hey" does "hey lights"."""
        ordered = sorted((word_key(self.words[word]), word) for word in set(words))
        return {word for (own, word), (following, _) in pairwise(ordered) if following.startswith(own)}

    def judge(self, matches: Sequence[Match]) -> Verdicts:
        return self.detector([evidence_of(match, self.acoustic) for match in matches])
