"""All that a model knows about its words."""

from collections.abc import Sequence
from dataclasses import dataclass

from earmark.speech.acoustic.model import AcousticModel, Match
from earmark.speech.detection.detector import Detector, Verdicts
from earmark.speech.detection.evidence import evidence_of
from earmark.speech.summaries import TrainedOn


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: tuple[str, ...]
    acoustic: AcousticModel
    detector: Detector
    trained_on: TrainedOn

    def judge(self, matches: Sequence[Match]) -> Verdicts:
        return self.detector([evidence_of(match, self.acoustic) for match in matches])
