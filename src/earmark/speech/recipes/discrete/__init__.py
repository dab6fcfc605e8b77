"""The classic recogniser: cepstra, a k-means codebook, and a left-to-right discrete HMM for each word."""

from earmark.speech.recipes.discrete.recipe import DiscreteRecipe

__all__ = ["DiscreteRecipe"]
