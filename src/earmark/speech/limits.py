"""The largest jobs that are taken on. docs/limits.md lists these with the other layers' limits."""

MOST_WORDS = 1000
