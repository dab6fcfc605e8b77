"""Which typed words the synthetic voices can say."""

from functools import lru_cache

from earmark.errors import EarmarkError, or_error
from earmark.serve.studio.inspection import still_needed
from earmark.serve.studio.listing import Listing
from earmark.serve.studio.settings import Settings
from earmark.speech.corpus import word_key
from earmark.speech.limits import MOST_WORDS
from earmark.speech.synthesis.phrases import Phrases
from earmark.speech.training.recipes import make_recipe
from earmark.speech.training.standard import StandardRecipe


def voiced_words(listing: Listing, settings: Settings) -> dict[str, str | EarmarkError]:
    """For each word that is still short of takes and has a language, that language, or why it cannot be said."""
    voiced, first = dict[str, str | EarmarkError](), dict[bytes, str]()
    can_learn = isinstance(make_recipe(settings.recipe, {}), StandardRecipe)
    for word, takes in listing.words.items():
        if not (language := settings.languages.get(word_key(word))) or not still_needed(takes):
            continue
        if not can_learn:
            voiced[word] = EarmarkError(f"The {settings.recipe} recipe learns only from takes.")
        elif isinstance(sounds := _phonemes(word, language), EarmarkError):
            voiced[word] = sounds
        elif (other := first.setdefault(sounds, word)) != word:
            voiced[word] = EarmarkError(f"Synthetic voices say it just as they say '{other}'.")
        else:
            voiced[word] = language
    return voiced


@lru_cache(maxsize=2 * MOST_WORDS)
def _phonemes(word: str, language: str) -> bytes | EarmarkError:
    return or_error(lambda text: Phrases.of(text, language).words[text], word)
