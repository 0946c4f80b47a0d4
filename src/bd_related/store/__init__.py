"""Tickets in: find the workspace, read an export or a live bd, keep them in DuckDB."""
