"""Choosing each word's states and symbols on held-out takes."""

import json
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy.special import logsumexp

from earmark.arrays import Floats, Ints
from earmark.errors import EarmarkError
from earmark.progress import Progress, tracked_jobs, tracked_map
from earmark.speech.acoustic.discrete.codebook import DIMENSIONS, Codebook
from earmark.speech.acoustic.discrete.model import at_least, background_scores
from earmark.speech.acoustic.discrete.word import WordModel, equal_parts
from earmark.speech.features.cepstra import FEATURES
from earmark.speech.training.codebook import WordCepstra
from earmark.speech.training.folds import up_to_three_folds
from earmark.speech.training.training_set import TrainingSet

STATES, SYMBOLS = (6, 10, 14, 20, 28), (8, 16, 32, 64, 128, 256)
_SETTINGS = np.array(list(product(SYMBOLS, STATES)))
_CODEBOOK_STATES = 20  # the words of one codebook share it, so it is made for this size
_SOFTNESS = 10.0  # nats: a take counts as partly wrong when another word comes this near
_LEAST_GAIN = 0.5  # errors; a smaller gain for one word is likely to be luck
_OVERHEAD = 2800  # bytes of a model file beyond its numbers and its words' names


def tuned(takes: TrainingSet, max_size: int | None, seed: int, progress: Progress) -> list[WordModel]:
    names, budget = len(json.dumps(takes.words)) + 60 * len(takes.words), np.inf if max_size is None else max_size
    if (smallest := _size(np.zeros(len(takes.words), np.int64)) + names) > budget:
        raise EarmarkError(f"Tuning for {len(takes.words)} words needs a max_size of at least {smallest} bytes.")
    if len(takes.words) < 2:
        raise EarmarkError("Tuning needs at least 2 words to tell apart.")
    choice = _Search(_held_out_scores(takes, seed, progress), takes.labels, budget - names).best()
    cepstra, settings = WordCepstra.of(takes, int(_SETTINGS[choice, 1].max())), _SETTINGS[choice].tolist()
    sizes = sorted({symbols for symbols, _ in settings})
    books = {symbols: _codebook(cepstra, symbols, seed) for symbols in sizes}

    def train(word: int) -> WordModel:
        return _word(cepstra, books[settings[word][0]], word, settings[word][1])

    return list(tracked_map(train, range(len(takes.words)), "Training", progress))


def _codebook(cepstra: WordCepstra, symbols: int, seed: int) -> Codebook:
    shortest = min(int(np.diff(takes.bounds).min()) for takes in cepstra.takes)
    return cepstra.prepare([min(_CODEBOOK_STATES, shortest)] * len(cepstra.takes), symbols, seed)[0]


def _word(cepstra: WordCepstra, codebook: Codebook, word: int, states: int) -> WordModel:
    takes = cepstra.symbols(codebook, word)
    return WordModel.fit(codebook, takes, equal_parts(takes, states), states)


def _held_out_scores(takes: TrainingSet, seed: int, progress: Progress) -> Floats:
    """(takes, words, settings): scores against each codebook's own background, which makes them comparable."""
    folds = up_to_three_folds(takes, seed)
    scores = np.empty((len(folds), len(takes.words), len(SYMBOLS), len(STATES)))

    def score(job: tuple[int, int]) -> Floats:
        """(words, states, held-out takes), for one fold and codebook size."""
        cepstra = WordCepstra.of(takes.select(folds != job[0]), max(STATES))
        codebook = _codebook(cepstra, SYMBOLS[job[1]], seed)
        frames = at_least(takes.select(folds == job[0]).clips, max(STATES))
        symbols = replace(frames, frames=codebook.symbols(frames.frames[:]))
        own = [[_word(cepstra, codebook, word, n).scores(symbols) for n in STATES] for word in range(len(takes.words))]
        return np.asarray(own - background_scores(codebook, symbols))

    jobs = list(product(range(folds.max() + 1), range(len(SYMBOLS))))
    for (fold, size), own in zip(jobs, tracked_jobs(score, jobs, "Tuning", progress), strict=True):
        scores[folds == fold, :, size] = own.transpose(2, 0, 1)
    return scores.reshape(len(folds), len(takes.words), -1)


def _size(choice: Ints) -> int:
    """An upper bound on the bytes of a model whose words have these settings."""
    symbols, states = _SETTINGS[choice].T
    codebooks = FEATURES * DIMENSIONS + np.unique(symbols) * (DIMENSIONS + 1) + 1
    return _OVERHEAD + 4 * int(codebooks.sum() + (states * (symbols + 1) + 1).sum())


@dataclass(frozen=True)
class _Search:
    scores: Floats
    labels: Ints
    budget: float

    def best(self) -> Ints:
        """Start from the best setting for all words alike, then change one word at a time while that pays."""
        words, settings = self.scores.shape[1:]
        uniform = [np.full(words, setting) for setting in range(settings)]
        choice = min((each for each in uniform if _size(each) <= self.budget), key=self._errors)
        for _, word in product(range(2), range(words)):
            errors = self._errors_by_setting(choice, word)
            for setting in np.argsort(errors, kind="stable"):
                changed = np.where(np.arange(words) == word, setting, choice)
                if errors[setting] < errors[choice[word]] - _LEAST_GAIN and _size(changed) <= self.budget:
                    choice = changed
                    break
        return choice

    def _errors(self, choice: Ints) -> float:
        return float(self._errors_by_setting(choice, 0)[choice[0]])

    def _errors_by_setting(self, choice: Ints, word: int) -> Floats:
        """The soft count of errors for each setting of one word, with the others as chosen."""
        chosen = self.scores[:, np.arange(len(choice)), choice] / _SOFTNESS
        own, rest = self.scores[:, word] / _SOFTNESS, logsumexp(np.delete(chosen, word, axis=1), axis=1)
        true = np.where((self.labels == word)[:, None], own, np.take_along_axis(chosen, self.labels[:, None], 1))
        errors: Floats = (1 - np.exp(true - np.logaddexp(own, rest[:, None]))).sum(axis=0)
        return errors
