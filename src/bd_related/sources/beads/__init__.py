"""A live tracker, read through the `bd` program."""
