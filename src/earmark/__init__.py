"""Teach a computer your own spoken words, in any language, from a few recordings, offline."""

from typing import TYPE_CHECKING, Any

from earmark import lazy
from earmark.errors import EarmarkError

if TYPE_CHECKING:
    from earmark.cluster import on_cluster
    from earmark.speech.corpus import Take
    from earmark.speech.decoding.events import Event
    from earmark.speech.decoding.listener import Listener
    from earmark.speech.decoding.transcription import Transcript
    from earmark.speech.evaluation import Evaluation, cross_validate, evaluate
    from earmark.speech.recognizer import Recognition, Recognizer, load
    from earmark.speech.stream_evaluation import StreamEvaluation, evaluate_stream
    from earmark.speech.train import train

__all__ = [
    "EarmarkError",
    "Evaluation",
    "Event",
    "Listener",
    "Recognition",
    "Recognizer",
    "StreamEvaluation",
    "Take",
    "Transcript",
    "cross_validate",
    "evaluate",
    "evaluate_stream",
    "load",
    "on_cluster",
    "train",
]

# Imported on first use, so that `earmark --help` and `earmark.hmm` do not pay for them.
_HOMES = (
    "cluster",
    "speech.recognizer",
    "speech.corpus",
    "speech.decoding.listener",
    "speech.train",
    "speech.evaluation",
    "speech.stream_evaluation",
)


def __getattr__(name: str) -> Any:
    return lazy.find(__name__, name, _HOMES)


def __dir__() -> list[str]:
    return __all__
