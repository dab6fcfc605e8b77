"""Compiled loops. They check nothing: their callers in `earmark.hmm` validate shapes and values first."""
