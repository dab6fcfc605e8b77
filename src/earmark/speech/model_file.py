"""Reading and writing model files."""

from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from earmark.archive import Format
from earmark.errors import EarmarkError
from earmark.speech.acoustic.discrete.encoder import CepstralEncoder
from earmark.speech.acoustic.discrete.model import DiscreteModel
from earmark.speech.acoustic.head import TrainedHead
from earmark.speech.acoustic.model import AcousticModel
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.corpus.takes import is_readable
from earmark.speech.detection.detector import Detector
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.features.encoder import Encoder
from earmark.speech.features.tdnn import TdnnEncoder
from earmark.speech.features.whisper import JointEncoder, WhisperEncoder
from earmark.speech.limits import MOST_MODEL_BYTES, MOST_WORDS
from earmark.speech.migration import migrated
from earmark.speech.stored import Stored, with_arrays, without_arrays
from earmark.speech.summaries import HeldOut, TrainedOn
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.recipes import make_recipe

MODEL_FORMAT = Format("earmark model", 3, MOST_MODEL_BYTES)
_ENCODERS: dict[str, Callable[[Stored, str | None], Encoder]] = {
    "tdnn": lambda stored, _: TdnnEncoder.restore(stored),
    "whisper": WhisperEncoder.restore,
    "joint": JointEncoder.restore,
    "cepstra": lambda *_: CepstralEncoder(),
}
_ACOUSTIC_MODELS: dict[str, Callable[[Stored, Encoder, int], AcousticModel]] = {
    "prototypes": Prototypes.restore,
    "head": TrainedHead.restore,
    "discrete": DiscreteModel.restore,
}


def packed(
    vocabulary: Vocabulary,
    recipe: Recipe,
    held_out: HeldOut | None,
    sensitivity: float,
    by_word: Mapping[str, float] | None = None,
) -> bytes:
    tree = {
        "words": vocabulary.words,
        "recipe": recipe.name,
        "options": recipe.shareable_options(),
        "sensitivity": sensitivity,
        "word_sensitivities": [(by_word or {}).get(word) for word in vocabulary.words],
        "trained_on": asdict(vocabulary.trained_on),
        "held_out": held_out and asdict(held_out),
        "encoder": vocabulary.acoustic.encoder.stored(),
        "acoustic": vocabulary.acoustic.stored(),
        "detector": vocabulary.detector.stored(),
    }
    return MODEL_FORMAT.pack(*without_arrays(tree))


def read_fields(path: Path, folder: str | None) -> dict[str, Any]:
    """Those of a `Recognizer`. `folder` holds the weights of a Whisper encoder."""
    with MODEL_FORMAT.open(path) as (header, arrays):
        stored = Stored(with_arrays(header, arrays) if header["version"] > 2 else migrated(header, arrays))
        words = _checked_words(stored["words"])
        try:
            recipe = make_recipe(stored["recipe"], stored["options"] | {"encoder": None})
        except EarmarkError as error:
            raise EarmarkError(f"{path}: needs a newer earmark, or is damaged. {error}") from error
        by_word = Stored(dict(zip(words, stored.values.get("word_sensitivities", [None] * len(words)), strict=True)))
        encoder = _ENCODERS[stored["encoder"]["kind"]](stored.part("encoder"), folder)
        return {
            "words": words,
            "acoustic": _ACOUSTIC_MODELS[stored["acoustic"]["kind"]](stored.part("acoustic"), encoder, len(words)),
            "detector": Detector.restore(stored.part("detector")),
            "trained_on": TrainedOn.from_json(stored["trained_on"], len(words)),
            "recipe": recipe,
            "held_out": HeldOut.from_json(stored["held_out"]) if stored["held_out"] else None,
            "sensitivity": stored.number("sensitivity", 0, 1),
            "word_sensitivities": {word: by_word.number(word, 0, 1) for word in words if by_word[word] is not None},
        }


def _checked_words(given: object) -> tuple[str, ...]:
    if (
        not isinstance(given, list)
        or not 0 < len(set(given)) == len(given) <= MOST_WORDS
        or not all(map(is_readable, given))
    ):
        raise ValueError("its list of words is wrong")
    return tuple(given)
