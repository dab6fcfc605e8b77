"""Sound: reading it, and turning it into frames of numbers. Nothing here knows of HMMs."""
