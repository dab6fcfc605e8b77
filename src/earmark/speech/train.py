"""From a corpus, or typed words, to a recogniser."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.progress import Progress, quietly
from earmark.speech.acoustic.model import Match
from earmark.speech.corpus import Corpus
from earmark.speech.detection.evidence import Evidence, evidence_of
from earmark.speech.recognizer import Recognizer
from earmark.speech.summaries import HeldOut, Review
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.training import editing
from earmark.speech.training.folds import hold_out
from earmark.speech.training.impostors import with_impostors
from earmark.speech.training.reading import read_training_set
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.recipes import make_recipe
from earmark.speech.training.review import confusable_words, suspect_takes
from earmark.speech.training.standard import StandardRecipe
from earmark.speech.training.training_set import TrainingSet


def train(
    corpus: Corpus | None = None,
    recipe: str | None = None,
    *,
    say: str | Iterable[str] = (),
    language: str | None = None,
    progress: Progress = quietly,
    **options: Any,
) -> Recognizer:
    """Learn the words of a corpus, typed words, or both.

    Parameters
    ----------
    corpus
        A folder, a CSV file or a list of `Take`. Silent takes are logged and left out.
    recipe
        "standard", which is the default, "pretrained" or "discrete".
    say
        Words or phrases to learn from eSpeak NG's synthetic voices. Any real takes of them count for more.
    language
        Of those words: a code such as "en" or "pt-br", or an English name.
    progress
        Called with the name of a stage, the steps that are done, and the steps in all.
    **options
        The recipe's own, such as `seed`.

    Returns
    -------
    Recognizer
        The model, with its accuracy on held-out real takes and a review of the corpus.

    Raises
    ------
    EarmarkError
        It names every unreadable file, or every text that cannot be said, before training starts.
    """
    chosen = make_recipe(recipe, options).for_training(progress)
    with one_blas_thread:
        if say:
            return _learn_typed(corpus, Phrases.to_learn(say, language), chosen, progress)
        if corpus is None:
            raise EarmarkError("There is nothing to learn. Give a corpus of recordings, or words to say.")
        return learn(chosen.read(corpus, progress), chosen, progress)


def learn(takes: TrainingSet, recipe: Recipe, progress: Progress = quietly) -> Recognizer:
    """From takes that have been read."""
    return _against_others(_learn_words(takes, recipe, progress), takes)


def _learn_typed(corpus: Corpus | None, phrases: Phrases, recipe: Recipe, progress: Progress) -> Recognizer:
    """The corpus may hold nothing but noise and other speech."""
    if not isinstance(recipe, StandardRecipe):
        raise EarmarkError(f"The {recipe.name} recipe cannot learn typed words. Leave the recipe out.")
    takes = TrainingSet((), ()) if corpus is None else read_training_set(corpus, recipe.bank, progress, recipe.context)
    if takes.words:
        model = _learn_words(takes, recipe, progress)
    else:
        model = Recognizer(**vars(recipe.without_words(progress)), recipe=recipe)
    return _against_others(replace(model, **vars(editing.typed(model, recipe, phrases, progress))), takes)


def _against_others(model: Recognizer, takes: TrainingSet) -> Recognizer:
    return replace(model, acoustic=with_impostors(model, [*takes.others.values(), *takes.noise]).acoustic)


def _learn_words(takes: TrainingSet, recipe: Recipe, progress: Progress) -> Recognizer:
    """Each take is then judged by a model that has not heard it or, if there is none, by the final one."""
    unit, masks = hold_out(takes, recipe.seed)
    final, *trials = recipe.fit(takes, masks, progress)
    progress("Reviewing", 0, 1)
    is_held_out = np.any([np.zeros(len(takes.clips), bool), *masks], axis=0)
    judged: dict[int, tuple[Match, Evidence]] = {}
    for model, mask in zip([*trials, final], [*masks, ~is_held_out], strict=True):
        for take, match in zip(np.flatnonzero(mask).tolist(), model.match_all(takes.select(mask).clips), strict=True):
            judged[take] = match, evidence_of(match, model)
    matches, evidence = zip(*(judged[take] for take in range(len(judged))), strict=True)
    is_right, unheard = takes.labels == [match.word for match in matches], list(compress(evidence, is_held_out))
    detector, estimate = recipe.detector(unheard), None
    if unheard:
        detector = detector.calibrated(unheard, is_right[is_held_out])
        is_accepted = is_right[is_held_out] & (detector(unheard).odds >= 0)
        estimate = HeldOut(unit, len(unheard), int(is_right[is_held_out].sum()), int(is_accepted.sum()))
    review = Review(
        confusable_words(takes.words, takes.labels, matches),
        suspect_takes(takes.examples, [takes.words[match.word] for match in matches], detector(evidence).confidence),
    )
    return Recognizer(takes.words, final, detector, takes.summary(), recipe, estimate, review)
