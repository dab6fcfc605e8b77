"""Changing a model's words without its corpus."""

from collections.abc import Sequence
from dataclasses import replace

from earmark.errors import EarmarkError
from earmark.progress import quietly
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.corpus import NOISE, OTHER, Take, word_key
from earmark.speech.corpus.takes import is_readable, tidied
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.training.enrolment import total
from earmark.speech.training.impostors import with_impostors
from earmark.speech.training.reading import check_word_count, read_training_set
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.standard import StandardRecipe


def added(vocabulary: Vocabulary, recipe: Recipe, takes: Sequence[Take]) -> Vocabulary:
    """With more takes, which are all of one word."""
    model, before = vocabulary.acoustic, vocabulary.trained_on
    if not isinstance(recipe, StandardRecipe):
        raise EarmarkError(f"A model of the {recipe.name} recipe cannot learn more takes. Train it again with them.")
    if not isinstance(model, Prototypes):
        raise EarmarkError("This model is from a release that could not add takes. Train it again once, with them.")
    if not takes:
        raise EarmarkError("There is no take to add.")
    new = read_training_set(takes, model.encoder.bank, quietly, highest_rate=before.rate)
    if not new.words:
        return with_impostors(
            Vocabulary(vocabulary.words, model, vocabulary.detector, before), [*new.others, *new.noise]
        )
    words, statistics, counts = list(vocabulary.words), list(model.words), list(before.takes)
    enrolment = recipe.enrolment(model.encoder, new)
    if (known := _number_of(words, new.words[0])) is None:
        check_word_count(len(words) + 1)
        own, scatter = total(enrolment.word(new.clips))
        words, statistics, counts = [*words, *new.words], [*statistics, own], [*counts, len(new.clips)]
    else:
        statistics[known], scatter = total(enrolment.word(new.clips, statistics[known]), statistics[known])
        counts[known] += len(new.clips)
    trained_on = replace(before, takes=counts, seconds=round(before.seconds + new.summary().seconds, 1))
    return Vocabulary(
        tuple(words), Prototypes(model.encoder, statistics, model.scatter + scatter), vocabulary.detector, trained_on
    )


def removed(vocabulary: Vocabulary, word: str) -> Vocabulary:
    gone, before = vocabulary.number_of(word), vocabulary.trained_on
    if not (kept := [number for number in range(len(vocabulary.words)) if number != gone]):
        raise EarmarkError(f"'{word}' is the model's only word, and a model needs one.")
    counts = [before.takes[number] for number in kept]
    seconds = round(before.seconds * sum(counts) / max(sum(before.takes), 1), 1)  # each word's own are not kept
    words = tuple(vocabulary.words[number] for number in kept)
    trained_on = replace(before, takes=counts, seconds=seconds)
    return Vocabulary(words, vocabulary.acoustic.select(kept), vocabulary.detector, trained_on)


def renamed(vocabulary: Vocabulary, old: str, new: str) -> tuple[str, ...]:
    words, number, name = vocabulary.words, vocabulary.number_of(old), tidied(new)
    if not is_readable(name) or word_key(name) in (NOISE, OTHER):
        raise EarmarkError(f"{new!r} cannot be a word: it is blank, is not readable text, or has another meaning.")
    if (taken := _number_of(words, name)) not in (None, number):
        raise EarmarkError(f"The model already has the word '{words[taken or 0]}'.")
    return (*words[:number], name, *words[number + 1 :])


def _number_of(words: Sequence[str], word: str) -> int | None:
    return next((number for number, each in enumerate(words) if word_key(each) == word_key(word)), None)
