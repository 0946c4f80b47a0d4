"""What the hook's command line says."""

from dataclasses import dataclass

from bd_related.agents.hook.deadline import USUAL_TIMEOUT


@dataclass(frozen=True)
class Options:
    harness: str
    vectors: bool
    guest: bool
    timeout: int = USUAL_TIMEOUT
