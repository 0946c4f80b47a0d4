"""The archive: what the tracker has lost, or may lose. Unlike the cache, it is the user's data."""
