"""Embedding models: choosing, fetching and running them."""

import os

# onnxruntime, the hub's client and its downloader each report usage, and read these once, when they are imported.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
