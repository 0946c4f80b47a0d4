"""Who is asking. One process serves many callers, so none of this is read from the process itself."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Caller:
    """Relative paths start at `folder`. `patience` is how many seconds it can wait for bd.

    A `guest` was installed for all projects, and so also runs in a stranger's clone.
    What is `unasked` goes into an agent's context by itself, and so leaves the memory's notes out.
    """

    folder: Path = field(default_factory=Path)
    environment: Mapping[str, str] = field(default_factory=lambda: os.environ)
    patience: float = float("inf")
    guest: bool = False
    unasked: bool = False

    def setting(self, name: str) -> str:
        return self.environment.get(name, "")
