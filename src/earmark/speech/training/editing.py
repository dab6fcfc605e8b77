"""Changing a model's words without its corpus."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from earmark.errors import EarmarkError
from earmark.progress import Progress, quietly, tracked_map
from earmark.speech.acoustic.prototypes import Prototypes
from earmark.speech.acoustic.word_statistics import WordStatistics
from earmark.speech.corpus import Take, word_key
from earmark.speech.corpus.takes import checked_word
from earmark.speech.detection.vocabulary import Vocabulary
from earmark.speech.features.clip import Clip
from earmark.speech.limits import check_word_count
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.training.enrolment import total
from earmark.speech.training.impostors import with_impostors
from earmark.speech.training.reading import read_training_set
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.standard import StandardRecipe
from earmark.speech.training.typed import synthetic_takes, typed_statistics


def added(vocabulary: Vocabulary, recipe: Recipe, takes: Sequence[Take]) -> Vocabulary:
    """With more takes, which are all of one word, or of the room's noise."""
    (model, recipe), before = _learner(vocabulary, recipe), vocabulary.trained_on
    if not takes:
        raise EarmarkError("There is no take to add.")
    new = read_training_set(takes, model.encoder.bank, quietly, highest_rate=before.rate)
    if not new.words:
        return with_impostors(
            Vocabulary(vocabulary.words, model, vocabulary.detector, before), [*new.others.values(), *new.noise]
        )
    [word], enrolment = new.words, recipe.enrolment(model.encoder, new.clips, new.noise)
    known = _known(vocabulary.words, model, word)
    statistics, scatter = total(enrolment.word(new.clips, *known), *known)
    model = replace(model, scatter=model.scatter + scatter)
    return _with_words(vocabulary, model, {word: statistics}, len(new.clips), new.summary().seconds)


def typed(vocabulary: Vocabulary, recipe: Recipe, phrases: Phrases, progress: Progress = quietly) -> Vocabulary:
    """With synthetic takes of new or known words."""
    (model, recipe), words = _learner(vocabulary, recipe), list(phrases.words)
    check_word_count(len(set(map(word_key, [*vocabulary.words, *words]))))

    def takes_of(word: str) -> list[Clip]:
        return synthetic_takes(word, phrases.language, vocabulary.trained_on.rate)

    enrolment = recipe.enrolment(model.encoder, takes_of(words[0]), ())

    def learn(word: str) -> WordStatistics:
        return typed_statistics(enrolment, takes_of(word), *_known(vocabulary.words, model, word))

    learned = dict(zip(words, tracked_map(learn, words, "Synthesising", progress), strict=True))
    return _with_words(vocabulary, model, learned, takes=0, seconds=0)


def without_impostors(vocabulary: Vocabulary, recipe: Recipe) -> Vocabulary:
    """As if it had never heard any other sound."""
    model, _ = _learner(vocabulary, recipe)
    words = [replace(word, impostors=0 * word.impostors) for word in model.words]
    return Vocabulary(vocabulary.words, replace(model, words=words), vocabulary.detector, vocabulary.trained_on)


def can_learn(vocabulary: Vocabulary) -> bool:
    """Whether takes can be added to it."""
    return isinstance(vocabulary.acoustic, Prototypes)


def _learner(vocabulary: Vocabulary, recipe: Recipe) -> tuple[Prototypes, StandardRecipe]:
    if not isinstance(recipe, StandardRecipe):
        raise EarmarkError(f"A model of the {recipe.name} recipe cannot learn more takes. Train it again with them.")
    if not isinstance(vocabulary.acoustic, Prototypes):
        raise EarmarkError("This model is from a release that could not add takes. Train it again once, with them.")
    return vocabulary.acoustic, recipe


def _known(words: Sequence[str], model: Prototypes, word: str) -> list[WordStatistics]:
    """What is already known of a word, if anything."""
    return [] if (number := _number_of(words, word)) is None else [model.words[number]]


def _with_words(
    vocabulary: Vocabulary, model: Prototypes, learned: Mapping[str, WordStatistics], takes: int, seconds: float
) -> Vocabulary:
    """Each of the `learned` words has had that many more real `takes` or, if none, was typed."""
    before, words, statistics = vocabulary.trained_on, list(vocabulary.words), dict(enumerate(model.words))
    counts, are_typed = Counter(dict(enumerate(before.takes))), dict(enumerate(before.typed))
    for word, own in learned.items():
        if (number := _number_of(vocabulary.words, word)) is None:
            number, words = len(words), [*words, word]
        statistics[number], are_typed[number] = own, are_typed.get(number) or not takes
        counts[number] += takes
    check_word_count(len(words))
    seconds = round(before.seconds + seconds, 1)
    trained_on = replace(before, takes=list(counts.values()), typed=list(are_typed.values()), seconds=seconds)
    return Vocabulary(tuple(words), replace(model, words=list(statistics.values())), vocabulary.detector, trained_on)


def removed(vocabulary: Vocabulary, word: str) -> Vocabulary:
    gone, before = vocabulary.number_of(word), vocabulary.trained_on
    kept = [number for number in range(len(vocabulary.words)) if number != gone]
    counts = [before.takes[number] for number in kept]
    seconds = round(before.seconds * sum(counts) / max(sum(before.takes), 1), 1)  # each word's own are not kept
    words = tuple(vocabulary.words[number] for number in kept)
    trained_on = replace(before, takes=counts, seconds=seconds, typed=[before.typed[number] for number in kept])
    return Vocabulary(words, vocabulary.acoustic.select(kept), vocabulary.detector, trained_on)


def renamed(vocabulary: Vocabulary, old: str, new: str) -> tuple[str, ...]:
    words, number, name = vocabulary.words, vocabulary.number_of(old), checked_word(new)
    if (taken := _number_of(words, name)) not in (None, number):
        raise EarmarkError(f"The model already has the word '{words[taken or 0]}'.")
    return (*words[:number], name, *words[number + 1 :])


def _number_of(words: Sequence[str], word: str) -> int | None:
    return next((number for number, each in enumerate(words) if word_key(each) == word_key(word)), None)
