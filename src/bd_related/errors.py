"""Faults that a user can mend. A message is one line that names the cause and the next step."""


class BdRelatedError(Exception):
    """Bad input, or something missing from the machine."""


class UnknownTicketError(BdRelatedError):
    """An ID that names no ticket, or more than one."""


class NoWorkspaceError(BdRelatedError):
    """A folder that belongs to no Beads project."""


class ModelError(BdRelatedError):
    """An embedding model that cannot be fetched or run. Words and graph still work."""


def first_line(error: BaseException) -> str:
    """The cause of a foreign exception, short enough for a one-line message."""
    text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
    return (text.strip().splitlines() or [type(error).__name__])[0][:200]
