"""Self-contained HTML pages, with their numbers as CSV, from the data that `earmark.studies` returns."""
