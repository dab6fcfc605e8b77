"""The recipes, by name."""

from dataclasses import fields
from typing import Any

from earmark.errors import EarmarkError
from earmark.speech.recipe import Recipe
from earmark.speech.recipes.discrete import DiscreteRecipe

DEFAULT_RECIPE = "discrete"
_RECIPES: dict[str, type[Recipe]] = {recipe.name: recipe for recipe in (DiscreteRecipe,)}


def make_recipe(name: str | None, options: dict[str, Any]) -> Recipe:
    """An option that is None takes the recipe's default."""
    name, given = name or DEFAULT_RECIPE, {option: value for option, value in options.items() if value is not None}
    if name not in _RECIPES:
        raise EarmarkError(f"There is no recipe named {name!r}. The recipes are: {', '.join(_RECIPES)}.")
    if unknown := given.keys() - {field.name for field in fields(_RECIPES[name])}:
        raise EarmarkError(f"The {name} recipe has no option {min(unknown)!r}.")
    if not isinstance(seed := given.get("seed", 0), int) or seed < 0:
        raise EarmarkError(f"The seed must be a whole number from 0 up, not {seed!r}.")
    return _RECIPES[name](**given)
