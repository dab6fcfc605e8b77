"""The process that trains for the studio. It reads a pickled `Job`, and reports in lines of JSON."""

import json
import math
import os
import pickle
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from earmark.errors import EarmarkError
from earmark.parallel import one_blas_thread
from earmark.serve.studio.inspection import usable
from earmark.serve.studio.lessons import Syllabus, Taught, caught_up
from earmark.speech.corpus import NOISE, OTHER, Take
from earmark.speech.recognizer import Recognizer
from earmark.speech.train import learn
from earmark.speech.training import editing
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.standard import StandardRecipe


class Job(NamedTuple):
    syllabus: Syllabus
    recipe: Recipe
    output: Path


def _report(**news: Any) -> None:
    print(json.dumps(news), flush=True)  # this fails, and so ends the training, if the studio has gone


def _progress(stage: str, done: int, total: int) -> None:
    _report(stage=stage, done=done, total=total)


def _trained(syllabus: Syllabus, recipe: Recipe) -> Recognizer:
    """From the usable takes as `earmark train` would, and then from synthetic voices."""
    takes = list[Take]()
    for number, own in enumerate(syllabus.takes.values()):
        _progress("Checking", number, len(syllabus.takes))
        takes += usable(own).values()
    if any(take.word not in (NOISE, OTHER) for take in takes):
        lessons = {word: lesson._replace(language=None) for word, lesson in syllabus.lessons.items()}
        taught = Taught(learn(recipe.read(takes, _progress), recipe, _progress), lessons)
    elif isinstance(recipe, StandardRecipe) and any(lesson.language for lesson in syllabus.lessons.values()):
        taught = Taught.nothing(recipe)
    else:
        raise EarmarkError("There is nothing to learn yet. Type a word, or record one.")
    if not editing.can_learn(taught.model):
        return taught.model
    _progress("Finishing", 0, 0)
    return replace(caught_up(taught, syllabus, math.inf).model, held_out=taught.model.held_out)


def main(job: Job) -> None:
    try:
        with one_blas_thread:
            model = _trained(job.syllabus, job.recipe.for_training(_progress))
        model.save(job.output)
    except EarmarkError as error:
        return _report(error=str(error))
    ids = {(take.path, take.span): id for own in job.syllabus.takes.values() for id, take in own.items()}
    suspects = [(ids[take.path, take.span], reason) for take, reason in model.review.suspects]
    return _report(confusable=model.review.confusable, suspects=suspects)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)  # the page comes first
    with suppress(BrokenPipeError, EOFError):
        main(pickle.load(sys.stdin.buffer))
