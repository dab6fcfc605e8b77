"""How the discrete recipe's accuracy, margins and size change with its states (N) and symbols (M)."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from earmark.arrays import Bools, Floats, Ints
from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_jobs
from earmark.speech.acoustic.discrete.model import DiscreteModel, word_scores
from earmark.speech.corpus import Corpus, word_key
from earmark.speech.features.clip import Clip
from earmark.speech.recognizer import Recognizer
from earmark.speech.training.discrete import DiscreteRecipe
from earmark.speech.training.folds import up_to_three_folds
from earmark.speech.training.training_set import TrainingSet
from earmark.studies.noise import noisy_clips

STATES, SYMBOLS = (*range(12, 25, 2), 32, 48), (*range(16, 33, 2), 64, 128, 256)
USUAL_STATES, USUAL_SYMBOLS = 20, 32
NOISE_DB = 20.0


@dataclass(frozen=True)
class Setting:
    """One model's results. The arrays have a value for each test take.

    `best` is P1, the best log-likelihood; `margin` is P1 - P2; `signed_margin` is the true word's lead.
    """

    states: int
    symbols: int
    storage: int
    best: Floats
    margin: Floats
    signed_margin: Floats
    right: Bools
    right_in_noise: Bools

    @property
    def rate(self) -> float:
        return float(self.right.mean())


@dataclass(frozen=True)
class Robustness:
    """`labels` numbers each test take's word. `speakers` numbers its speaker, where those are known."""

    words: tuple[str, ...]
    settings: list[Setting]
    labels: Ints
    speakers: Ints | None
    split: str
    training_takes: int
    noise_db: float
    seed: int

    @property
    def usual(self) -> Setting:
        return next(each for each in self.by_states if each.states == USUAL_STATES)

    @property
    def by_states(self) -> list[Setting]:
        return [each for each in self.settings if each.symbols == USUAL_SYMBOLS]

    @property
    def by_symbols(self) -> list[Setting]:
        return [each for each in self.settings if each.states == USUAL_STATES]

    @property
    def tested(self) -> list[int]:
        """The words that have test takes."""
        return sorted(set(self.labels.tolist()))

    def word_means(self, values: Floats | Bools) -> Floats:
        return np.array([values[self.labels == word].mean() for word in self.tested])

    def word_variances(self, values: Floats) -> Floats:
        """NaN for a word with one test take."""
        parts = [values[self.labels == word] for word in self.tested]
        return np.array([part.var(ddof=1) if len(part) > 1 else np.nan for part in parts])


def robustness(
    corpus: Corpus,
    test: Corpus | None = None,
    states: Iterable[int] = STATES,
    symbols: Iterable[int] = SYMBOLS,
    grid: bool = False,
    noise_db: float = NOISE_DB,
    seed: int = 0,
    progress: Progress = quietly,
) -> Robustness:
    """Sweep `states` at 32 symbols and `symbols` at 20 states or, with `grid`, every pair.

    Without a `test` corpus, a third of the speakers (or else of the takes) is held out.
    """
    all_pairs = product({*states, USUAL_STATES}, {*symbols, USUAL_SYMBOLS})
    pairs = sorted((n, m) for n, m in all_pairs if grid or n == USUAL_STATES or m == USUAL_SYMBOLS)
    recipes = [DiscreteRecipe(seed, n, m) for n, m in pairs]
    training, testing, split = _split(corpus, test, recipes[0], progress)
    labels, summary = testing.labels, training.summary()
    [noisy] = noisy_clips(testing.takes, DiscreteRecipe.bank, summary.rate, [noise_db], seed, progress)

    def measure(recipe: DiscreteRecipe) -> Setting:
        model = recipe.train(training)
        scores = word_scores(model.words, testing.clips)[0]
        second, best = np.sort(scores)[:, -2:].T
        true, right = scores[np.arange(len(labels)), labels], scores.argmax(axis=1) == labels
        storage = len(Recognizer(training.words, model, recipe.detector([]), summary, recipe).to_bytes())
        margins = best - second, true - np.where(right, second, best)
        return Setting(int(recipe.states), recipe.symbols, storage, best, *margins, right, _top(model, noisy) == labels)

    settings = tracked_jobs(measure, recipes, "Sweeping", progress)
    speakers = testing.groups if testing.by_speaker else None
    return Robustness(training.words, settings, labels, speakers, split, len(training.clips), noise_db, seed)


def _top(model: DiscreteModel, clips: Sequence[Clip | None]) -> Ints:
    """Each clip's best word, or -1 where noise has drowned it."""
    top = np.full(len(clips), -1)
    if audible := [clip for clip in clips if clip is not None]:
        top[[clip is not None for clip in clips]] = word_scores(model.words, audible)[0].argmax(axis=1)
    return top


def _split(
    corpus: Corpus, test: Corpus | None, recipe: DiscreteRecipe, progress: Progress
) -> tuple[TrainingSet, TrainingSet, str]:
    training = recipe.read(corpus, progress)
    if len(training.words) < 2:
        raise EarmarkError("A margin needs at least 2 words, and the corpus has 1.")
    if test is None:
        held_out = up_to_three_folds(training, recipe.seed) == 0
        split = "held-out speakers" if training.by_speaker else "held-out takes (two speakers are not known)"
        return training.select(~held_out), training.select(held_out), split
    testing, spellings = recipe.read(test, progress), {word_key(word): word for word in training.words}
    if unknown := [word for word in testing.words if word_key(word) not in spellings]:
        raise EarmarkError(f"The test corpus has words that the training corpus lacks: {', '.join(unknown)}.")
    examples = [
        each._replace(take=replace(each.take, word=spellings[word_key(each.take.word)])) for each in testing.examples
    ]
    return training, TrainingSet(training.words, examples), "a separate test corpus"
