"""Acoustic models: from frames to a score for each state of each word."""
