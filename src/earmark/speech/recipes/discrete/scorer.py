"""A vocabulary of discrete word models."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from earmark.arrays import Array, Floats, Ints, Singles
from earmark.audio.spectrum import FRAME_SECONDS
from earmark.hmm.probabilities import checked_rows
from earmark.hmm.sequences import Sequences
from earmark.speech import stored
from earmark.speech.lexicon import OTHER, PAUSE, Lexicon
from earmark.speech.recipe import Clip, Judgement, Pace, Scorer
from earmark.speech.recipes.discrete.codebook import Codebook
from earmark.speech.recipes.discrete.front_end import BANK, FEATURES, at_least, spoken_clip
from earmark.speech.recipes.discrete.word import WordModel

MOST_STATES, MOST_SYMBOLS = 500, 4096
_ABOVE_BACKGROUND = 2.5  # times the power of a window's quietest frames
_STREAM_SCALE, _IN_A_PAUSE = 0.2, -0.1  # bring frame scores to the size of the other recipes'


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

    bank = BANK
    pace = Pace(1, behind=40, ahead=30, step=15)
    word_cost = 2.5
    batch = 400

    @cached_property
    def lexicon(self) -> Lexicon:  # type: ignore[override]
        return Lexicon(np.array([len(word.stay) for word in self.words]))

    @cached_property
    def _log_ratios(self) -> list[Singles]:
        """For each word, (symbols, states): against speech at large."""
        return [_STREAM_SCALE * np.log(word.emissions / word.codebook.usage).T for word in self.words]

    def frame_scores(self, powers: Singles) -> Singles:
        scores = np.full((len(powers), self.lexicon.width), _IN_A_PAUSE, np.float32)
        scores[:, [PAUSE, OTHER]] = 0
        live = np.flatnonzero(powers.any(axis=1))  # beside the stream's silent lead-in, any hiss would seem speech
        if len(live) and (clip := spoken_clip(powers[live[0] : live[-1] + 1])):
            symbols = {book: book.symbols(clip.frames)[:, 0] for book in self.codebooks}
            own = [table[symbols[word.codebook]] for word, table in zip(self.words, self._log_ratios, strict=True)]
            scores[live[0] + round(clip.start / FRAME_SECONDS) :][: len(clip.frames), OTHER + 1 :] = np.hstack(own)
            levels = powers.sum(axis=1)
            scores[levels < _ABOVE_BACKGROUND * np.sort(levels[live])[len(live) // 20], OTHER + 1 :] = _IN_A_PAUSE
        return scores

    def judge_span(self, scores: Singles, powers: Singles, word: int) -> Judgement:
        if clip := spoken_clip(powers):
            return self.judge([clip], np.array([word]))
        return Judgement(np.zeros((1, len(self.words))), np.zeros(1), np.array([word]), np.ones(1, np.int64))

    def judge(self, clips: Sequence[Clip], words: Ints | None = None) -> Judgement:
        """Forward log-likelihoods. Under several codebooks, each is relative to its own codebook's background."""
        frames = at_least(clips, self._most_states)
        symbols = {book: replace(frames, frames=book.symbols(frames.frames[:])) for book in self.codebooks}
        backgrounds = {book: background_scores(book, own) for book, own in symbols.items()}
        scores = np.stack([word.scores(symbols[word.codebook]) for word in self.words], axis=1)
        no_word = backgrounds[self.codebooks[0]] * (len(symbols) == 1)
        if len(symbols) > 1:
            scores -= np.stack([backgrounds[word.codebook] for word in self.words], axis=1)
        lengths = np.array([len(clip.frames) for clip in clips])
        return Judgement(scores, no_word, scores.argmax(axis=1) if words is None else words, lengths)

    def align(self, clip: Clip, word: int) -> Ints:
        frames, model = at_least([clip], self._most_states), self.words[word]
        path = model.align(replace(frames, frames=model.codebook.symbols(frames.frames[:])))
        return path[np.arange(len(clip.frames)) * len(path) // len(clip.frames)]

    def sizes(self) -> dict[str, list[int]]:
        states, symbols = zip(*(word.emissions.shape for word in self.words), strict=True)
        return {"states": list(states), "symbols": list(symbols)}

    def arrays(self) -> dict[str, Array]:
        """Codebooks, and words, lie end to end; `symbols` and `states` say where to cut."""
        books, words = self.codebooks, self.words
        return {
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
    def restore(arrays: Mapping[str, Array], word_count: int) -> "DiscreteScorer":
        symbols = stored.counts(arrays, "symbols", None, 2, MOST_SYMBOLS)
        states = stored.counts(arrays, "states", word_count, 1, MOST_STATES)
        choices = stored.counts(arrays, "codebook", word_count, 0, len(symbols) - 1)
        transforms = stored.numbers(arrays, "transforms", (len(symbols), FEATURES, None))

        def cut(name: str, sizes: Ints, *rest: int) -> list[Array]:
            return np.split(stored.numbers(arrays, name, (int(sizes.sum()), *rest)), sizes.cumsum()[:-1])

        books = list(map(Codebook, transforms, cut("centres", symbols, transforms.shape[2]), cut("usage", symbols)))
        parts = zip(choices, cut("stay", states), cut("emissions", states * symbols[choices]), strict=True)
        words = [WordModel(books[choice], stay, table.reshape(len(stay), -1)) for choice, stay, table in parts]
        for word in words:
            rows = checked_rows("emissions", np.vstack([word.emissions, word.codebook.usage]), (None, None))
            if rows.min() <= 0 or word.stay.min() <= 0 or word.stay[:-1].max(initial=0) >= 1 or word.stay[-1] != 1:
                raise ValueError("a word has a probability of zero")
        return DiscreteScorer(words)
