"""A vocabulary of discrete word models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earmark.arrays import Array, Floats, Ints
from earmark.hmm.probabilities import checked_array, checked_rows
from earmark.hmm.sequences import Sequences
from earmark.speech.recipes.base import Clip, Scorer
from earmark.speech.recipes.discrete.codebook import Codebook
from earmark.speech.recipes.discrete.front_end import FEATURES, at_least
from earmark.speech.recipes.discrete.word import WordModel

MOST_STATES, MOST_SYMBOLS = 500, 4096


def background_scores(codebook: Codebook, symbols: Sequences) -> Floats:
    """Each sequence's log-likelihood if its symbols came independently, as often as they do in speech at large."""
    return np.add.reduceat(np.log(codebook.usage.astype(np.float64))[symbols.frames[:][:, 0]], symbols.bounds[:-1])


@dataclass(frozen=True, eq=False)
class DiscreteScorer(Scorer):
    words: Sequence[WordModel]

    @cached_property
    def codebooks(self) -> list[Codebook]:
        return list(dict.fromkeys(word.codebook for word in self.words))

    @cached_property
    def _most_states(self) -> int:
        return max(len(word.stay) for word in self.words)

    def word_scores(self, clips: Sequence[Clip]) -> Floats:
        """Forward log-likelihoods. Under several codebooks, each is relative to its own codebook's background."""
        frames = at_least(clips, self._most_states)
        symbols = {book: replace(frames, frames=book.symbols(frames.frames[:])) for book in self.codebooks}
        scores = np.stack([word.scores(symbols[word.codebook]) for word in self.words], axis=1)
        if len(symbols) > 1:
            backgrounds = {book: background_scores(book, own) for book, own in symbols.items()}
            scores -= np.stack([backgrounds[word.codebook] for word in self.words], axis=1)
        return scores

    def align(self, clip: Clip, word: int) -> Ints:
        frames, model = at_least([clip], self._most_states), self.words[word]
        path = model.align(replace(frames, frames=model.codebook.symbols(frames.frames[:])))
        return path[np.arange(len(clip.frames)) * len(path) // len(clip.frames)]

    def sizes(self) -> dict[str, list[int]]:
        states, symbols = zip(*(word.emissions.shape for word in self.words), strict=True)
        return {"states": list(states), "symbols": list(symbols)}

    def arrays(self) -> dict[str, Array]:
        arrays: dict[str, Array] = {"codebook": np.array([self.codebooks.index(w.codebook) for w in self.words], "i2")}
        for number, book in enumerate(self.codebooks):
            arrays |= {f"codebooks/{number}/{name}": value for name, value in vars(book).items()}
        for number, word in enumerate(self.words):
            arrays |= {f"words/{number}/stay": word.stay, f"words/{number}/emissions": word.emissions}
        return arrays

    @staticmethod
    def restore(arrays: Mapping[str, Array], word_count: int) -> "DiscreteScorer":
        choices = checked_array("codebook", arrays["codebook"], (word_count,), least=0).astype(int).tolist()
        books = {number: _restore_codebook(arrays, f"codebooks/{number}/") for number in set(choices)}
        return DiscreteScorer([_restore_word(arrays, f"words/{n}/", books[book]) for n, book in enumerate(choices)])


def _positive_rows(name: str, values: Array, shape: tuple[int, ...]) -> Array:
    if not (checked_rows(name, values, shape) > 0).all():
        raise ValueError(f"{name} holds a zero")
    return values


def _restore_codebook(arrays: Mapping[str, Array], prefix: str) -> Codebook:
    transform, centres, usage = (arrays[prefix + name].astype(np.float32) for name in ("transform", "centres", "usage"))
    dimensions = checked_array("transform", transform, (FEATURES, None)).shape[1]
    symbols = len(checked_array("centres", centres, (None, dimensions)))
    return Codebook(transform, centres, _positive_rows("usage", usage, (symbols,)))


def _restore_word(arrays: Mapping[str, Array], prefix: str, codebook: Codebook) -> WordModel:
    stay, emissions = (arrays[prefix + name].astype(np.float32) for name in ("stay", "emissions"))
    states = len(checked_array("stay", stay, (None,), least=1e-30))
    if states > MOST_STATES or (stay[:-1] >= 1).any() or stay[-1] != 1:
        raise ValueError("a word has too many states, or cannot reach its last")
    return WordModel(codebook, stay, _positive_rows("emissions", emissions, (states, len(codebook.usage))))
