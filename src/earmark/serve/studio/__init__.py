"""`earmark studio`: a local page, and its API, over a corpus folder."""
