"""Making a model ready on this machine, and loading it."""

import contextlib
import os
import threading
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bd_related.cache import folder_name, key_of, shared_cache
from bd_related.embed.encoder import Encoder, OnnxEncoder
from bd_related.embed.models import DEFAULT_MODEL, DEFAULT_ONNX, ModelFiles
from bd_related.errors import ModelError, first_line
from bd_related.files import read_state, write_state

_LOADING = threading.Lock()  # requests that arrive together load the model once


def load_encoder(files: ModelFiles, threads: int = 1, *, for_queries: bool = False) -> Encoder:
    try:
        if files.onnx:
            return OnnxEncoder(files, threads, for_queries=for_queries)
        from bd_related.embed.conversion import TorchEncoder

        return TorchEncoder(files, threads)
    except Exception as error:  # each of these libraries raises its own kinds, some a bare Exception
        raise ModelError(f"the model {files.name} cannot be loaded: {first_line(error)}") from error


def embed_query(files: ModelFiles, text: str, warnings: list[str]) -> NDArray[np.float32] | None:
    """None, with a warning, when the model cannot be loaded."""
    try:
        with _LOADING:
            encoder = _query_encoder(files)
    except ModelError as error:
        warnings.append(f"answered from words and graph, since {error}; `bd-related index` fetches it again")
        return None
    vector: NDArray[np.float32] = encoder.encode([text], query=True)[0]
    return vector


@lru_cache(maxsize=1)
def _query_encoder(files: ModelFiles) -> Encoder:
    return load_encoder(files, for_queries=True)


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
        cached = try_to_load_from_cache(DEFAULT_ONNX, file)
        return cached if isinstance(cached, str) else str(hf_hub_download(DEFAULT_ONNX, file))

    tokenizer = fetch("tokenizer.json")
    revision = Path(tokenizer).parent.name[:12]
    return ModelFiles(DEFAULT_MODEL, f"{DEFAULT_MODEL}@{revision}-q8", fetch("onnx/model_quantized.onnx"), tokenizer)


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

    from bd_related.embed.conversion import convert

    folder = _folder(name)
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):  # two trackers may ask for one model at once
        files = _converted(name) or convert(name, folder)
        write_state(folder / "files.json", asdict(files))
    return files
