"""Signals, the ranker, excerpts and reasons."""
