"""Sizes past which input is refused. Each is far above real use; docs/input.md lists them."""

FILE_BYTES = 1024**3
LINE_BYTES = 16 * 1024**2
SMALL_FILE_BYTES = 64 * 1024**2  # goldsets, settings and Markdown files
NESTING = 100
PATH_CHARS, PATHS = 4096, 50
WRITTEN_BYTES = 60_000  # of one text from the page; bd's columns hold 65,535
VERDICT_CHARS = 2000
TRACKERS = 16  # that the settings name
ID_CHARS = 500
QUERY_CHARS = 50_000
SEARCHES, SEARCH_CHARS = 8, 1000  # of one `ask`
