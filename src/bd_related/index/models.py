"""Choosing a model, and making it ready on this machine."""

import contextlib
import os
from dataclasses import asdict
from pathlib import Path

from bd_related.errors import ModelError, first_line
from bd_related.index.encoder import ModelFiles
from bd_related.store.cache import folder_name, key_of, shared_cache
from bd_related.store.files import read_state, write_state

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MODEL = "ibm-granite/granite-embedding-97m-multilingual-r2"
_DEFAULT_ONNX = "Xenova/all-MiniLM-L6-v2"
_DEFAULT_ALIASES = (_DEFAULT_ONNX, "all-MiniLM-L6-v2", "default")
CHOICE_FILE = "model.json"


def choose_model(asked: str | None, cache: Path) -> str:
    """The option, else the environment, else what this cache remembers. A folder is named by its full path."""
    name = asked or os.environ.get("BD_RELATED_MODEL") or str(read_state(cache / CHOICE_FILE).get("name", ""))
    if not name or name in _DEFAULT_ALIASES:
        return DEFAULT_MODEL
    return os.path.realpath(name) if os.path.isdir(name) else name


def remember_model(name: str, cache: Path) -> None:
    if read_state(cache / CHOICE_FILE).get("name") != name:
        with contextlib.suppress(OSError):
            write_state(cache / CHOICE_FILE, {"name": name})


def check_model(name: str) -> None:
    """Refuse what cannot work, without loading anything."""
    from importlib.util import find_spec

    if name.startswith((".", "/", "~")) and not os.path.isdir(name):
        raise ModelError(f"the model folder {name} does not exist")
    if name != DEFAULT_MODEL and not find_spec("sentence_transformers") and not _converted(name):
        raise ModelError(f"the model {name} needs the `models` extra: in a clone, run `pip install '.[models]'`")


def prepare_model(name: str) -> ModelFiles:
    """Download and convert, the first time. A model that is already here is used without a connection."""
    check_model(name)
    try:
        return _default_model() if name == DEFAULT_MODEL else _converted(name) or _convert(name)
    except Exception as error:  # the hub, its HTTP client and torch share no base class
        raise ModelError(f"the model {name} is not available: {first_line(error)}") from error


def _default_model() -> ModelFiles:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    def fetch(file: str) -> str:
        cached = try_to_load_from_cache(_DEFAULT_ONNX, file)
        return cached if isinstance(cached, str) else str(hf_hub_download(_DEFAULT_ONNX, file))

    tokenizer = fetch("tokenizer.json")
    revision = Path(tokenizer).parent.name[:12]
    return ModelFiles(DEFAULT_MODEL, f"{DEFAULT_MODEL}@{revision}", fetch("onnx/model.onnx"), tokenizer)


def _folder(name: str) -> Path:
    """A model folder whose files change is another model."""
    files = sorted(path for path in Path(name).rglob("*") if path.is_file()) if os.path.isdir(name) else []
    version = key_of(" ".join(f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" for path in files))
    return shared_cache() / "models" / folder_name(name) / f"{version:016x}"


def _converted(name: str) -> ModelFiles | None:
    with contextlib.suppress(TypeError):
        files = ModelFiles(**read_state(_folder(name) / "files.json"))
        return files if files.present else None
    return None


def _convert(name: str) -> ModelFiles:
    from filelock import FileLock

    from bd_related.index.other_models import convert

    folder = _folder(name)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # two trackers may ask for one model at once
        files = _converted(name) or convert(name, folder)
        write_state(folder / "files.json", asdict(files))
    return files
