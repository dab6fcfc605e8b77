"""Telling a word from anything else, and how sure to be."""
