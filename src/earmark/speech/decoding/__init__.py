"""Strings of words, and words in an endless stream: graphs for the engine to find its best path through."""
