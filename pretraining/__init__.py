"""Makes the speech encoder and the detector that earmark ships. docs/encoder.md describes the stages."""
