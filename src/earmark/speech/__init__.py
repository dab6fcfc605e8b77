"""Words: joins sound to hidden Markov models."""
