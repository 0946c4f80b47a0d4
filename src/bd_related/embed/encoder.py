"""Text to unit vectors on ONNX Runtime."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from bd_related.embed.models import ModelFiles


class Encoder(Protocol):
    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]: ...


class OnnxEncoder:
    def __init__(self, files: ModelFiles, threads: int, *, for_queries: bool = False) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for a library caller that imported it before us
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        if for_queries:  # a few short texts never earn back the time that optimising takes
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
            options.add_session_config_entry("session.disable_prepacking", "1")
        self._session = onnxruntime.InferenceSession(files.onnx, options, providers=["CPUExecutionProvider"])
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._tokenizer = Tokenizer.from_file(files.tokenizer)
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(files.max_tokens)
        self._files = files

    def encode(self, texts: Sequence[str], *, query: bool = False) -> NDArray[np.float32]:
        prompt = self._files.query_prompt if query else self._files.passage_prompt
        # One at a time: a quantized model scales a whole batch alike, so a vector would depend on its neighbours.
        return np.concatenate([self._run(self._tokenizer.encode(prompt + text).ids) for text in texts])

    def _run(self, tokens: list[int]) -> NDArray[np.float32]:
        ids = np.array([tokens], np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        output = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        # The default model gives a vector for each token; an export of ours has its pooling built in.
        vectors = output.mean(axis=1) if output.ndim == 3 else output
        return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)
