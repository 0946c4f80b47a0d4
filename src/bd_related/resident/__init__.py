"""The process that keeps a workspace's index and model in memory, and does its background work."""
