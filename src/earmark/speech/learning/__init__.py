"""From a corpus to a recogniser, by any recipe."""
