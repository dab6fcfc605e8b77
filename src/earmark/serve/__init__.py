"""Offering a model to other programs."""
