"""The process in which a tracker is opened: for whom it works, and who does the background work."""

from pathlib import Path

from bd_related.caller import Caller
from bd_related.sources.source import Source, open_source
from bd_related.sync.follower import Follower


class Host:
    """This one keeps nothing and starts nothing. A `hurried` caller takes a partial answer rather than wait."""

    def __init__(self, caller: Caller | None = None, *, hurried: bool = False) -> None:
        self.caller = caller or Caller()
        self.hurried = hurried

    def source(self, directory: Path, export: Path | None, beads_dir: str) -> Source:
        return open_source(directory, export, self.caller, beads_dir)

    def follower(self, source: Source, model: str | None) -> Follower:
        return Follower(source.cache, model)

    def other_follower(self, source: Source) -> Follower:
        """For another tracker than the project's own. It has no vectors, so that no model is loaded for it."""
        return Follower(source.cache, None)

    def works_in_background(self, source: Source) -> bool:
        return False

    def before_waiting(self) -> None:
        """Called before the user's model is run for the caller."""

    def attend(self, source: Source, model: str | None, *, behind: bool) -> None:
        """Called after each look at the source. `behind` says that there is background work to do."""
