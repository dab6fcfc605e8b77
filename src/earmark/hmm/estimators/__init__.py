"""hmmlearn's estimator interface over the engine."""
