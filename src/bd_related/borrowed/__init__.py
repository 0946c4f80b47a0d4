"""The user's own model, behind a command: whether it is on, running it, its limits, and its cached replies."""
