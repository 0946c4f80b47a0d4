"""Which model a workspace uses. Nothing here loads one."""

import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

from bd_related.caller import Caller
from bd_related.files import read_state, write_state
from bd_related.sources.trust import is_trusted

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
DEFAULT_ONNX = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_ALIASES = (DEFAULT_ONNX, "all-MiniLM-L6-v2", "default")
MODEL_TOKENS = 256  # as many as the default model reads
CHOICE_FILE = "model.json"


@dataclass(frozen=True)
class ModelFiles:
    """A model that is ready on this machine. Vectors are comparable only when `key` is the same.

    `onnx` is empty for a model that could not be exported, which then runs on sentence-transformers.
    """

    name: str
    key: str
    onnx: str
    tokenizer: str
    max_tokens: int = MODEL_TOKENS
    query_prompt: str = ""
    passage_prompt: str = ""

    @property
    def present(self) -> bool:
        return not self.onnx or (os.path.isfile(self.onnx) and os.path.isfile(self.tokenizer))


def choose_model(asked: str | None, cache: Path, caller: Caller) -> str:
    """The option, else the environment, else what this cache remembers. A folder is named by its full path."""
    name = asked or caller.setting("BD_RELATED_MODEL") or str(read_state(cache / CHOICE_FILE).get("name", ""))
    if (
        caller.guest
        and name
        and os.path.isdir(caller.folder / name)
        and not (asked or caller.setting("BD_RELATED_MODEL"))
    ):
        name = name if is_trusted(cache.parents[1]) else ""  # a clone can bring both the choice and the folder
    if not name or name in _DEFAULT_ALIASES:
        return DEFAULT_MODEL
    return os.path.realpath(caller.folder / name) if os.path.isdir(caller.folder / name) else name


def remember_model(name: str, cache: Path) -> None:
    if read_state(cache / CHOICE_FILE).get("name") != name:
        with contextlib.suppress(OSError):
            write_state(cache / CHOICE_FILE, {"name": name})
