"""Deciding whether a candidate really is the word."""
