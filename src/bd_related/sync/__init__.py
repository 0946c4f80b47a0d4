"""Keeping the index in step with its source: looking, following, and the work in the background."""
