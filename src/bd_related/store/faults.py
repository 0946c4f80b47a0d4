"""Why an archive cannot be used. None of these stops a query."""

from bd_related.errors import BdRelatedError


class ArchiveError(BdRelatedError):
    """It cannot be read or written. What it held is still there."""


class BusyArchiveError(ArchiveError):
    """Another program has it open for writing."""


class NewerArchiveError(ArchiveError):
    """Its format is one that this release does not know."""


class DamagedArchiveError(ArchiveError):
    """The next writer sets it aside."""
