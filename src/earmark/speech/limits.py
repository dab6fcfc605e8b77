"""The largest jobs that are taken on. docs/limits.md lists these with the other layers' limits."""

from earmark.errors import EarmarkError

MOST_WORDS = 1000
LONGEST_WORD = 10  # seconds of speech in a take
LONGEST_PHRASE = 100  # characters in a typed word
MOST_WORDS_IN_A_TRANSCRIPT = 150
MOST_MODEL_BYTES = 1 << 28  # unpacked


def check_word_count(count: int) -> None:
    if count > MOST_WORDS:
        raise EarmarkError(f"That makes {count:,} different words, and the limit is {MOST_WORDS:,}.")
