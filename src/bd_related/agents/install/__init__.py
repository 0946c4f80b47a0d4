"""`bd-related setup`: changes to files that belong to the user."""
