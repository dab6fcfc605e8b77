"""Synthetic speech, for words that are typed, and for pretraining."""
