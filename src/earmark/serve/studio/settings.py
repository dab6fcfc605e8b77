"""What the user has chosen on the page."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import Field

from earmark.speech.corpus import word_key
from earmark.speech.detection.detector import USUAL_SENSITIVITY
from earmark.speech.recognizer import Recognizer
from earmark.speech.training.recipes import DEFAULT_RECIPE

Sensitivity = Annotated[float, Field(ge=0, le=1)]


@dataclass(frozen=True)
class Settings:
    """`wake`, and the keys of `sensitivities` and `languages`, are words as `word_key` gives them.

    A word with a language is spoken by synthetic voices, until it has enough takes.
    """

    recipe: str = DEFAULT_RECIPE
    options: dict[str, Any] = field(default_factory=dict)
    sensitivity: Sensitivity = USUAL_SENSITIVITY
    sensitivities: dict[str, Sensitivity] = field(default_factory=dict)
    languages: dict[str, str] = field(default_factory=dict)
    wake: str | None = None

    def with_recipe_of(self, model: Recognizer) -> Settings:
        return replace(self, recipe=model.recipe.name, options=model.recipe.shareable_options())

    def with_sensitivities_of(self, model: Recognizer) -> Settings:
        own = {word_key(word): value for word, value in model.word_sensitivities.items()}
        return replace(self, sensitivity=model.sensitivity, sensitivities=own)

    def with_sensitivity(self, word: str, sensitivity: float | None) -> Settings:
        return replace(self, sensitivities=_with(self.sensitivities, word, sensitivity))

    def with_language(self, word: str, language: str | None) -> Settings:
        return replace(self, languages=_with(self.languages, word, language))

    def without(self, word: str) -> Settings:
        rest = self.with_sensitivity(word, None).with_language(word, None)
        return replace(rest, wake=None) if self.wake == word_key(word) else rest

    def renamed(self, old: str, new: str) -> Settings:
        key = word_key(old)
        rest = replace(self.without(old), wake=word_key(new) if self.wake == key else self.wake)
        return rest.with_sensitivity(new, self.sensitivities.get(key)).with_language(new, self.languages.get(key))

    def wake_word(self, model: Recognizer) -> str | None:
        """As the model spells it, if it knows it."""
        return next((word for word in model.words if word_key(word) == self.wake), None)


def _with[Value](by_word: Mapping[str, Value], word: str, value: Value | None) -> dict[str, Value]:
    return {key: own for key, own in {**by_word, word_key(word): value}.items() if own is not None}
