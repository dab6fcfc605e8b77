"""The recipes, by name."""

from dataclasses import fields
from typing import Any

from earmark.errors import EarmarkError
from earmark.speech.training.discrete import DiscreteRecipe
from earmark.speech.training.recipe import Recipe
from earmark.speech.training.standard import PretrainedRecipe, StandardRecipe

DEFAULT_RECIPE = "standard"
_RECIPES: dict[str, type[Recipe]] = {
    recipe.name: recipe for recipe in (StandardRecipe, PretrainedRecipe, DiscreteRecipe)
}


def make_recipe(name: str | None, options: dict[str, Any]) -> Recipe:
    """An option that is None takes its default. With no name, take the first recipe that has all the options."""
    given = {option: value for option, value in options.items() if value is not None}
    name = name or next((each for each in _RECIPES if not _unknown(each, given)), DEFAULT_RECIPE)
    if name not in _RECIPES:
        raise EarmarkError(f"There is no recipe named {name!r}. The recipes are: {', '.join(_RECIPES)}.")
    if unknown := _unknown(name, given):
        raise EarmarkError(f"The {name} recipe has no option {min(unknown)!r}.")
    if not isinstance(seed := given.get("seed", 0), int) or seed < 0:
        raise EarmarkError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return _RECIPES[name](**given)


def _unknown(name: str, options: dict[str, Any]) -> set[str]:
    return options.keys() - {field.name for field in fields(_RECIPES[name])}
