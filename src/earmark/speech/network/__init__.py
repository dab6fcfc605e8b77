"""The small network that scores word states for the standard and pretrained recipes."""
