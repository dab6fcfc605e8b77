"""Word HMMs over a multilingual speech encoder, so that one person's takes work for everybody."""

from earmark.speech.recipes.pretrained.recipe import PretrainedRecipe

__all__ = ["PretrainedRecipe"]
