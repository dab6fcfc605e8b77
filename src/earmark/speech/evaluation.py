"""How well a model does on labelled recordings."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Literal

import numpy as np

from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_jobs
from earmark.speech.corpus import Corpus, Take, read_corpus, word_key
from earmark.speech.features.clip import Clip
from earmark.speech.intervals import wilson_interval
from earmark.speech.recognizer import Recognition, Recognizer
from earmark.speech.train import learn
from earmark.speech.training.folds import assign_folds
from earmark.speech.training.recipes import make_recipe


@dataclass(frozen=True)
class Trial:
    take: Take
    answer: Recognition
    model: Recognizer = field(repr=False, compare=False)

    @property
    def is_right(self) -> bool:
        return self.answer.best == self.take.word

    @property
    def signed_margin(self) -> float:
        """The true word's lead over the best other word: negative if wrong. NaN for silence or a lone word."""
        others = [score for word, score in self.answer.scores.items() if word != self.take.word]
        return self.answer.scores[self.take.word] - max(others) if others else np.nan


@dataclass(frozen=True)
class Tally:
    right: int
    total: int

    @property
    def accuracy(self) -> float:
        return self.right / self.total


@dataclass(frozen=True)
class Evaluation:
    """`trials` are takes of the model's own words, and `others` are takes of any other word.

    `held_out` says what cross-validation kept apart. `unreadable` has a line for each file that could not be read.
    """

    words: tuple[str, ...]
    trials: list[Trial]
    others: list[Trial] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    held_out: Literal["speakers", "takes"] | None = None

    @property
    def mistakes(self) -> list[Trial]:
        return [trial for trial in self.trials if not trial.is_right]

    @property
    def accuracy(self) -> float:
        """The share of trials whose top word is the right one."""
        return 1 - len(self.mistakes) / len(self.trials)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy, widened as far as a speaker's takes succeed or fail together."""
        share, count = self.accuracy, float(len(self.trials))
        speakers = self._tallies(lambda take: take.speaker or "").values()
        if len(speakers) > 1 and 0 < share < 1:
            scatter = sum((each.right - share * each.total) ** 2 for each in speakers) / (1 - 1 / len(speakers))
            count /= max(1, scatter / (count * share * (1 - share)))
        return wilson_interval(share, count)

    @property
    def missed(self) -> float:
        """The share of trials that were wrong or rejected."""
        return sum(trial.answer.word != trial.take.word for trial in self.trials) / len(self.trials)

    @property
    def falsely_accepted(self) -> float:
        """The share of `others` that were taken for a word."""
        return sum(trial.answer.word is not None for trial in self.others) / max(len(self.others), 1)

    @property
    def by_word(self) -> dict[str, Tally]:
        return self._tallies(lambda take: take.word)

    @property
    def by_speaker(self) -> dict[str, Tally]:
        return self._tallies(lambda take: take.speaker)

    @property
    def confusions(self) -> list[tuple[str, str | None, int]]:
        """What was said, what was heard (None for silence) and how often, commonest first."""
        counts = Counter((trial.take.word, trial.answer.best) for trial in self.mistakes)
        return [(said, heard, count) for (said, heard), count in counts.most_common()]

    def _tallies(self, key: Callable[[Take], str | None]) -> dict[str, Tally]:
        totals = Counter(name for trial in self.trials if (name := key(trial.take)) is not None)
        right = Counter(key(trial.take) for trial in self.trials if trial.is_right)
        return {name: Tally(right[name], totals[name]) for name in sorted(totals)}


def evaluate(model: Recognizer, corpus: Corpus, *, progress: Progress = quietly) -> Evaluation:
    """Recognise every take of a corpus."""
    takes, spellings = read_corpus(corpus), {word_key(word): word for word in model.words}
    takes = [replace(take, word=spellings.get(word_key(take.word), take.word)) for take in takes]
    if any(take.is_transcript for take in takes):
        raise EarmarkError("Evaluating a model needs one word to a take. For transcripts, use transcribe or folds.")
    trials, others, unreadable = list[Trial](), list[Trial](), []
    for done, (take, answer) in enumerate(zip(takes, model.recognize_files(takes), strict=True), 1):
        progress("Recognising", done, len(takes))
        if isinstance(answer, EarmarkError):
            unreadable.append(str(answer))
        else:
            (trials if take.word in model.words else others).append(Trial(take, answer, model))
    if not trials:
        verdict = f"The corpus has no readable take of the model's words ({', '.join(model.words)})."
        raise EarmarkError("\n".join([*unreadable, verdict]))
    return Evaluation(model.words, trials, others, unreadable)


def cross_validate(
    corpus: Corpus,
    folds: int = 5,
    recipe: str | None = None,
    *,
    sensitivity: float | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> Evaluation:
    """Test each of `folds` parts of a corpus on a model trained on the rest. A speaker stays in one part."""
    chosen = make_recipe(recipe, options).for_training(progress)
    takes = chosen.read(corpus, progress)
    assigned = assign_folds(takes, folds, chosen.seed)
    # Other speech is held out too: with its speaker if that is known, and otherwise in turn.
    fold_of = (
        dict(zip((take.speaker for take in takes.takes), assigned.tolist(), strict=True)) if takes.by_speaker else {}
    )
    others = {take: fold_of.get(take.speaker or "", number % folds) for number, take in enumerate(takes.others)}

    def test(fold: int) -> list[Trial]:
        heard = {take: sound for take, sound in takes.others.items() if others[take] != fold}
        model = learn(replace(takes.select(assigned != fold), others=heard), chosen).with_sensitivity(sensitivity)
        unheard = takes.select(assigned == fold)
        clips: dict[Take, Clip | None] = dict(zip(unheard.takes, unheard.clips, strict=True))
        clips |= {take: model.analyse(sound) for take, sound in takes.others.items() if take not in heard}
        return [
            Trial(take, answer, model) for take, answer in zip(clips, model.answers([*clips.values()]), strict=True)
        ]

    trials = list(chain.from_iterable(tracked_jobs(test, range(folds), "Cross-validating", progress)))
    own, other = ([trial for trial in trials if (trial.take in others) == side] for side in (False, True))
    return Evaluation(takes.words, own, other, held_out="speakers" if takes.by_speaker else "takes")
