"""From a corpus to a recogniser."""

from itertools import compress
from typing import Any

import numpy as np

from earmark.parallel import one_blas_thread
from earmark.progress import Progress, quietly
from earmark.speech.acoustic.model import Match
from earmark.speech.corpus import Corpus
from earmark.speech.detection.evidence import Evidence, evidence_of
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.recognizer import Recognizer
from earmark.speech.summaries import HeldOut, Review
from earmark.speech.training.folds import hold_out
from earmark.speech.training.impostors import with_impostors
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.recipes import make_recipe
from earmark.speech.training.review import confusable_words, suspect_takes
from earmark.speech.training.training_set import TrainingSet


def train(corpus: Corpus, recipe: str | None = None, *, progress: Progress = quietly, **options: Any) -> Recognizer:
    """Learn the words of a corpus.

    Parameters
    ----------
    corpus
        A folder, a CSV file or a list of `Take`. Silent takes are logged and left out.
    recipe
        "standard", which is the default, "pretrained" or "discrete".
    progress
        Called with the name of a stage, the steps that are done, and the steps in all.
    **options
        The recipe's own, such as `seed`.

    Returns
    -------
    Recognizer
        The model, with its accuracy on held-out takes and a review of the corpus.

    Raises
    ------
    EarmarkError
        It names every unreadable file, before training starts.
    """
    chosen = make_recipe(recipe, options).for_training()
    with one_blas_thread:
        return learn(chosen.read(corpus, progress), chosen, progress)


def learn(takes: TrainingSet, recipe: Recipe, progress: Progress = quietly) -> Recognizer:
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
    vocabulary = with_impostors(
        Vocabulary(takes.words, final, detector, takes.summary()), [*takes.others, *takes.noise]
    )
    return Recognizer(**vars(vocabulary), recipe=recipe, held_out=estimate, review=review)
