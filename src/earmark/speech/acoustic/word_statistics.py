"""All that is kept of a word's takes: sums, so that more takes need none of the earlier recordings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from earmark.arrays import Array, Ints, Singles
from earmark.kmeans import kmeans, nearest
from earmark.speech.acoustic.frame_model import state_sums
from earmark.speech.acoustic.vectors import prototypes_of
from earmark.speech.stored import Stored

MOST_STATES, MOST_VARIANTS = 100, 16
FEWEST_TAKES = 3  # in a variant, if there is more than one


@dataclass(frozen=True, eq=False)
class WordStatistics:
    """Takes that sound alike make one variant of the word. `sums` is (variants, states, width), of their vectors.

    `counts` has each variant's number of takes, and `log_frames` is the sum of the logarithms of their lengths.
    `similarity` is the sum of the `compared` takes' mean cosines with the other takes. `impostors` is (states, width),
    of other sound that was taken for this word.
    """

    sums: Singles
    counts: Singles
    impostors: Singles
    log_frames: float
    similarity: float
    compared: float

    @property
    def takes(self) -> int:
        return round(float(self.counts.sum()))

    @cached_property
    def lengths(self) -> Singles:
        """Of each state's sum for one take. It is long where the takes are clear and agree."""
        return np.asarray(np.linalg.norm(self.sums.sum(axis=0), axis=1) / self.takes)

    @staticmethod
    def merged(parts: Sequence[WordStatistics]) -> WordStatistics:
        """Of one word. The number of variants grows as the square root of the number of takes."""
        sums, counts = np.concatenate([part.sums for part in parts]), np.concatenate([part.counts for part in parts])
        variants = _clustered(prototypes_of(sums).reshape(len(sums), -1), counts)
        count = int(variants.max()) + 1
        return WordStatistics(
            state_sums(sums.reshape(len(sums), -1), variants, count).reshape(count, *sums.shape[1:]),
            state_sums(counts, variants, count),
            np.sum([part.impostors for part in parts], axis=0),
            *(float(np.float32(sum(getattr(part, name) for part in parts))) for name in _TOTALS),
        )


_TOTALS = "log_frames", "similarity", "compared"


def _clustered(points: Singles, counts: Singles) -> Ints:
    if (count := min(int((2 * counts.sum() / FEWEST_TAKES) ** 0.5), MOST_VARIANTS, len(points))) < 2:
        return np.zeros(len(points), np.int64)
    centres = kmeans(points, count, np.random.default_rng(0))
    sizes = np.bincount(nearest(points, centres), counts, count)
    return nearest(points, centres[sizes >= min(FEWEST_TAKES, sizes.max())])


def stored_words(words: Sequence[WordStatistics]) -> dict[str, Any]:
    """The words' arrays lie end to end, and `variants` and `states` say where to cut them."""
    variants, states, width = np.array([word.sums.shape for word in words]).T
    return {
        "variants": variants,
        "states": states,
        "sums": np.concatenate([word.sums.reshape(-1, width[0]) for word in words]),
        "counts": np.concatenate([word.counts for word in words]),
        "impostors": np.concatenate([word.impostors for word in words]),
        **{name: np.array([getattr(word, name) for word in words], np.float32) for name in _TOTALS},
    }


def restore_words(stored: Stored, count: int, width: int) -> list[WordStatistics]:
    variants = stored.counts("variants", count, 1, MOST_VARIANTS)
    states = stored.counts("states", count, 1, MOST_STATES)

    def cut(name: str, sizes: Ints, *rest: int, least: float | None = None) -> list[Array]:
        return np.split(stored.numbers(name, (int(sizes.sum()), *rest), least), sizes.cumsum()[:-1])

    sums = [
        rows.reshape(-1, size, width) for rows, size in zip(cut("sums", variants * states, width), states, strict=True)
    ]
    totals = [stored.numbers(name, (count,), None if name == "similarity" else 0).tolist() for name in _TOTALS]
    words = list(
        map(
            WordStatistics,
            sums,
            cut("counts", variants, least=1),
            cut("impostors", states, width),
            *totals,
            strict=True,
        )
    )
    if any(word.log_frames > 10 * word.takes or abs(word.similarity) > word.compared + 1 for word in words):
        raise ValueError("a word's statistics make no sense")
    return words
