"""Embedding models: choosing, fetching and running them."""
