"""The hook that a harness runs after a tool call."""
