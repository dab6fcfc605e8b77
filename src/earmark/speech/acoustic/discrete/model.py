"""A vocabulary of discrete word models."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.checks import checked_rows
from earmark.hmm.engine import Sequences
from earmark.speech.acoustic.discrete.codebook import Codebook
from earmark.speech.acoustic.discrete.encoder import CEPSTRA, IS_SPEECH, POWERS, CepstralEncoder
from earmark.speech.acoustic.discrete.word import WordModel
from earmark.speech.acoustic.model import AcousticModel, Match, Typical, lead_of
from earmark.speech.alignment.lexicon import OTHER, Lexicon
from earmark.speech.features.cepstra import FEATURES
from earmark.speech.features.clip import Clip, loudness
from earmark.speech.features.encoder import Encoder
from earmark.speech.stored import Stored

MOST_STATES, MOST_SYMBOLS = 500, 4096
_STREAM_SCALE, _IN_A_PAUSE = 0.2, -0.1  # bring frame scores to the size of the other recipes'


def at_least(clips: Sequence[Clip], length: int) -> Sequences:
    """The clips' cepstra end to end. One shorter than `length` has frames repeated, so that it can cross a chain."""
    parts = [clip.cepstra for clip in clips]
    return Sequences.join([p if len(p) >= length else p[np.arange(length) * len(p) // length] for p in parts])


def background_scores(codebook: Codebook, symbols: Sequences) -> Floats:
    """Each sequence's log-likelihood if its symbols came independently, as often as they do in speech at large."""
    return np.add.reduceat(np.log(codebook.usage.astype(np.float64))[symbols.frames[:][:, 0]], symbols.bounds[:-1])


def word_scores(words: Sequence[WordModel], clips: Sequence[Clip]) -> tuple[Floats, Floats]:
    """Forward log-likelihoods, as (clips, words), and each clip's as no word.

    Under several codebooks, each is relative to its own codebook's background.
    """
    frames = at_least(clips, max(len(word.stay) for word in words))
    symbols = {book: replace(frames, frames=book.symbols(frames.frames[:])) for book in {w.codebook for w in words}}
    backgrounds = {book: background_scores(book, own) for book, own in symbols.items()}
    scores = np.stack([word.scores(symbols[word.codebook]) for word in words], axis=1)
    if len(symbols) == 1:
        return scores, backgrounds[words[0].codebook]
    return scores - np.stack([backgrounds[word.codebook] for word in words], axis=1), np.zeros(len(clips))


@dataclass(frozen=True, eq=False)
class DiscreteModel(AcousticModel):
    words: Sequence[WordModel]
    typical: Typical

    encoder = CepstralEncoder()
    word_cost = 2.5
    batch = 400

    @cached_property
    def codebooks(self) -> list[Codebook]:
        return list(dict.fromkeys(word.codebook for word in self.words))

    @cached_property
    def lexicon(self) -> Lexicon:  # type: ignore[override]
        return Lexicon(np.array([len(word.stay) for word in self.words]))

    @cached_property
    def _log_ratios(self) -> list[tuple[Codebook, Ints, Array]]:
        """For each codebook: its words' columns, and their scores against speech at large, as (symbols, columns)."""
        tables = []
        for book in self.codebooks:
            own = [number for number, word in enumerate(self.words) if word.codebook is book]
            columns, emissions = self.lexicon.columns(own), np.vstack([self.words[word].emissions for word in own])
            tables.append((book, columns[columns > OTHER], (_STREAM_SCALE * np.log(emissions / book.usage)).T.copy()))
        return tables

    def frame_scores(self, frames: Singles) -> Singles:
        scores = np.zeros((len(frames), self.lexicon.width), np.float32)
        for book, columns, table in self._log_ratios:
            scores[:, columns] = table[book.symbols(frames[:, CEPSTRA])[:, 0]]
        scores[frames[:, IS_SPEECH] == 0, OTHER + 1 :] = _IN_A_PAUSE
        return scores

    def match(self, clips: Sequence[Clip], words: Ints | None = None) -> list[Match]:
        scores, no_word = word_scores(self.words, clips)
        chosen, matches = scores.argmax(axis=1) if words is None else words, []
        for clip, own, alone, word in zip(clips, scores, no_word.tolist(), chosen.tolist(), strict=True):
            speech = np.zeros((len(clip.powers), 2), np.float32)
            speech[clip.spoken, 0] = 1
            gains, span = (own[word] - alone, lead_of(own, word, alone)), (clip.spoken.start, clip.spoken.stop)
            matches.append(Match(own, word, *gains, *span, speech, loudness(clip.powers, 1)))
        return matches

    def match_frames(self, frames: Singles, loudness: Singles, word: int) -> Match:
        powers = np.ascontiguousarray(frames[:, POWERS]) + np.float32(1e-20)
        return self.match([Clip.of_powers(powers) or Clip(powers, slice(0, 1))], np.array([word]))[0]

    def align(self, clip: Clip, word: int) -> Ints:
        frames, model = at_least([clip], int(self.lexicon.states.max())), self.words[word]
        path, states = (
            model.align(replace(frames, frames=model.codebook.symbols(frames.frames[:]))),
            np.full(len(clip.powers), -1),
        )
        states[clip.spoken] = path[np.arange(len(clip.cepstra)) * len(path) // len(clip.cepstra)]
        return states

    def select(self, words: Sequence[int]) -> Self:
        return replace(self, words=[self.words[word] for word in words], typical=self.typical.select(words))

    def sizes(self) -> dict[str, list[int]]:
        return super().sizes() | {"symbols": [len(word.codebook.usage) for word in self.words]}

    def stored(self) -> dict[str, Any]:
        """Codebooks, and words, lie end to end; `symbols` and `states` say where to cut."""
        books, words = self.codebooks, self.words
        return {
            "kind": "discrete",
            "typical": vars(self.typical),
            "symbols": np.array([len(book.usage) for book in books], np.int16),
            "transforms": np.stack([book.transform for book in books]),
            "centres": np.concatenate([book.centres for book in books]),
            "usage": np.concatenate([book.usage for book in books]),
            "codebook": np.array([books.index(word.codebook) for word in words], np.int16),
            "states": np.array([len(word.stay) for word in words], np.int16),
            "stay": np.concatenate([word.stay for word in words]),
            "emissions": np.concatenate([word.emissions.ravel() for word in words]),
        }

    @staticmethod
    def restore(stored: Stored, encoder: Encoder, count: int) -> DiscreteModel:
        symbols = stored.counts("symbols", None, 2, MOST_SYMBOLS)
        states = stored.counts("states", count, 1, MOST_STATES)
        choices = stored.counts("codebook", count, 0, len(symbols) - 1)
        transforms = stored.numbers("transforms", (len(symbols), FEATURES, None))

        def cut(name: str, sizes: Ints, *rest: int) -> list[Array]:
            return np.split(stored.numbers(name, (int(sizes.sum()), *rest)), sizes.cumsum()[:-1])

        books = list(
            map(Codebook, transforms, cut("centres", symbols, transforms.shape[2]), cut("usage", symbols), strict=True)
        )
        parts = zip(choices, cut("stay", states), cut("emissions", states * symbols[choices]), strict=True)
        words = [WordModel(books[choice], stay, table.reshape(len(stay), -1)) for choice, stay, table in parts]
        for word in words:
            rows = checked_rows("emissions", np.vstack([word.emissions, word.codebook.usage]), (None, None))
            if rows.min() <= 0 or word.stay.min() <= 0 or word.stay[:-1].max(initial=0) >= 1 or word.stay[-1] != 1:
                raise ValueError("a word has a probability of zero")
        return DiscreteModel(words, Typical.restore(stored.part("typical"), count))
