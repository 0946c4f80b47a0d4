"""A Markdown memory of what was decided in conversation. It writes itself, and is loaded only by hand."""
