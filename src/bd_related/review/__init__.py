"""What was decided, and why a person should look at it."""
