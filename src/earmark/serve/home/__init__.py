"""Listening for weeks, and making things happen."""
