"""The local HTTP service and its page."""
