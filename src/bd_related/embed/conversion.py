"""Any sentence-transformers model (the `models` extra). It is exported to ONNX once, since torch is slow to import."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from sentence_transformers import SentenceTransformer
from transformers.utils import logging

from bd_related.embed.encoder import OnnxEncoder
from bd_related.embed.models import MODEL_TOKENS, ModelFiles

_PROBES = ["Retry", "Keep the Cache in memory; 缓存不落盘. Größe: 4 KB", "A long note about the uploader, v2. " * 60]


def _load(name: str) -> Any:
    logging.disable_progress_bar()
    options = {"device": "cpu", "model_kwargs": {"dtype": torch.float32}}
    try:
        model = SentenceTransformer(name, **options, local_files_only=True)
    except (OSError, ValueError):
        model = SentenceTransformer(name, **options)
    model.max_seq_length = min(model.max_seq_length or MODEL_TOKENS, MODEL_TOKENS)
    return model.eval()


class TorchEncoder:
    def __init__(self, files: ModelFiles, threads: int) -> None:
        torch.set_num_threads(threads)
        self._model = _load(files.name)
        self._files = files

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        return _encode(self._model, texts, self._files.query_prompt if query else self._files.passage_prompt)


def _encode(model: Any, texts: Sequence[str], prompt: str) -> NDArray[np.float32]:
    return np.asarray(model.encode(list(texts), prompt=prompt, normalize_embeddings=True), np.float32)


def convert(name: str, folder: Path) -> ModelFiles:
    """Export into `folder`. An export is used only if it gives the original's vectors."""
    model = _load(name)
    prompts = {key: value for key, value in model.prompts.items() if value}
    default = prompts.get(model.default_prompt_name, "")
    passage_prompt = prompts.get("document") or prompts.get("passage") or default
    expected = _encode(model, _PROBES, passage_prompt)
    # The signs of some vectors tell two revisions of a model apart, and survive rounding noise.
    key = f"{name}@{np.packbits(expected[:, :16] > 0).tobytes().hex()}"
    paths = str(folder / "model.onnx"), str(folder / "tokenizer.json")
    files = ModelFiles(name, key, *paths, model.max_seq_length, prompts.get("query", default), passage_prompt)
    try:
        _export(model, files)
        if np.allclose(OnnxEncoder(files, 1).encode(_PROBES), expected, atol=2e-3):
            return files
    except OSError:
        raise
    except Exception:  # an architecture that the exporter cannot trace still runs on torch
        pass
    return replace(files, onnx="", tokenizer="")


def _export(model: Any, files: ModelFiles) -> None:
    class Pooled(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, input_ids: Any, attention_mask: Any) -> Any:
            return self.model({"input_ids": input_ids, "attention_mask": attention_mask})["sentence_embedding"]

    sample = model.tokenizer([_PROBES[2]], truncation=True, max_length=files.max_tokens, return_tensors="pt")
    names = ["input_ids", "attention_mask"]
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()), torch.no_grad():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Pooled().eval(),
            tuple(sample[name] for name in names),
            files.onnx,
            input_names=names,
            dynamic_axes={name: {1: "tokens"} for name in names},
            opset_version=17,
            dynamo=False,
        )
    # Weights in a file of their own are mapped rather than parsed, which loads five times as fast.
    Path(files.onnx + ".data").unlink(missing_ok=True)
    onnx.save(onnx.load(files.onnx), files.onnx, save_as_external_data=True, location="model.onnx.data")
    model.tokenizer.backend_tokenizer.save(files.tokenizer, pretty=False)
