"""Passages, tokens, postings and vectors; the snapshot that queries read, and refreshing it."""
