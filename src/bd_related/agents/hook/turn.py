"""The hook at the end of a turn, which feeds the memory and says nothing."""

from pathlib import Path

from bd_related.agents.hook.payload import Payload
from bd_related.agents.hook.session import Session
from bd_related.memory.capture import Capture
from bd_related.memory.folder import memory_root


def note_turn(payload: Payload, harness: str, config: Path) -> None:
    """Only in a project for which this person has asked for it."""
    text = payload.raw.get("last_assistant_message") or payload.raw.get("prompt_response")
    start = Path(payload.folder).resolve()
    captures = (Capture(config, folder) for top in (memory_root(start), start) for folder in (top, *top.parents))
    capture = next((capture for capture in captures if capture.choice(harness).exists()), None)
    if capture and isinstance(text, str) and text.strip():
        capture.take(text, Session(payload).claimed)
