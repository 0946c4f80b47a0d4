"""What the hook's command line says."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    harness: str
    vectors: bool
    guest: bool
