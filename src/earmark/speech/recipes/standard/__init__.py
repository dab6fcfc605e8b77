"""The default: word HMMs whose states a small network scores, trained on distorted copies of the takes."""

from earmark.speech.recipes.standard.recipe import StandardRecipe

__all__ = ["StandardRecipe"]
