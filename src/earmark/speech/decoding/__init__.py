"""Grammars, and the search for a string of words in a recording or for words in a stream."""
