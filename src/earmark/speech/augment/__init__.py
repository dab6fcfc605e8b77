"""Augmentation: other voices, rooms and noises, for enrolment and for pretraining alike."""
