"""Utterances on disk: their labels, and arrays with a row for each of their frames."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from earmark.arrays import Array, Singles


@dataclass(frozen=True)
class Label:
    """`speaker` and `text` are empty where the corpus does not give them."""

    path: str
    speaker: str
    language: str
    text: str


@dataclass(frozen=True, eq=False)
class Utterance:
    label: Label
    log_powers: Array  # (frames, bands), in half precision

    def powers(self, frames: slice = slice(None)) -> Singles:
        return np.exp(self.log_powers[frames], dtype=np.float32)

    @staticmethod
    def of(label: Label, powers: Singles) -> Utterance:
        """Brought to a peak of 1, where half precision is finest."""
        return Utterance(label, np.log(powers / (powers.max() + 1e-20) + 1e-12).astype(np.float16))


def save_rows(path: Path, parts: Sequence[Array]) -> None:
    """Write arrays of unequal lengths. The file appears whole or not at all, so that a stage can resume."""
    np.savez(partial := path.with_suffix(".partial.npz"), rows=np.concatenate(parts), lengths=list(map(len, parts)))
    partial.replace(path)


def load_rows(path: Path) -> list[Array]:
    with np.load(path) as stored:
        return np.split(stored["rows"], stored["lengths"].cumsum()[:-1])


def save_utterances(path: Path, utterances: Sequence[Utterance]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.with_suffix(".json").write_text(json.dumps([asdict(each.label) for each in utterances]))
    save_rows(path, [each.log_powers for each in utterances])


def load_utterances(path: Path) -> list[Utterance]:
    labels = json.loads(path.with_suffix(".json").read_text())
    return [Utterance(Label(**label), rows) for label, rows in zip(labels, load_rows(path), strict=True)]


def shards(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*.npz") if ".partial" not in path.suffixes)


def load_folder(folder: Path) -> list[Utterance]:
    return [each for path in shards(folder) for each in load_utterances(path)]
