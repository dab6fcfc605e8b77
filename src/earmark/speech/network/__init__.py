"""What the standard and pretrained recipes share: a small network that scores states, and its examples."""
