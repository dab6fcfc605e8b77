"""The largest jobs that are taken on. docs/limits.md lists these with the other layers' limits."""

MOST_WORDS = 1000
LONGEST_WORD = 10  # seconds of speech in a take
MOST_WORDS_IN_A_TRANSCRIPT = 150
MOST_MODEL_BYTES = 1 << 28  # unpacked
