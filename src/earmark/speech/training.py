"""From a corpus to a recogniser."""

from typing import Any

import numpy as np

from earmark.parallel import one_blas_thread
from earmark.progress import Progress, quietly
from earmark.speech.corpus import Corpus
from earmark.speech.hearing import Heard, hear
from earmark.speech.recipe import Recipe
from earmark.speech.recipes import make_recipe
from earmark.speech.recognizer import Recognizer, TrainedOn


def train(corpus: Corpus, recipe: str | None = None, *, progress: Progress = quietly, **options: Any) -> Recognizer:
    """Learn the words of a corpus: a folder, a CSV file or a list of `Take`.

    `options` are the recipe's own, such as `seed`, `states` and `symbols`. Silent takes are logged and left out.
    Every unreadable file is named in one `EarmarkError`, before training starts.
    """
    chosen = make_recipe(recipe, options)
    with one_blas_thread:
        return learn(hear(corpus, chosen, progress), chosen, progress)


def learn(heard: Heard, recipe: Recipe, progress: Progress = quietly) -> Recognizer:
    heard = heard.audible()
    return Recognizer(heard.words, recipe, recipe.fit(heard.lesson(), progress), trained_on(heard))


def trained_on(heard: Heard) -> TrainedOn:
    return TrainedOn(np.bincount(heard.labels).tolist(), len(heard.speakers), round(sum(heard.seconds), 1))
