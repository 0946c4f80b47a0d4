"""The script one would write first: sentence-transformers and rank-bm25, with the vectors cached.

python benchmarks/obvious.py ID, in a project's root
"""

import json
import sys
from pathlib import Path

import numpy as np
from rank_bm25 import BM25Okapi
from sentence_transformers import SentenceTransformer

tickets = [json.loads(line) for line in Path(".beads/issues.jsonl").read_bytes().splitlines()]
texts = [f"{t['title']} {t.get('description', '')} {t.get('close_reason', '')}" for t in tickets]
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")
cache = Path("obvious.npy")
if not cache.exists():
    np.save(cache, model.encode(texts, normalize_embeddings=True))
query = next(text for ticket, text in zip(tickets, texts, strict=True) if ticket["id"] == sys.argv[1])
words = BM25Okapi([text.lower().split() for text in texts]).get_scores(query.lower().split())
meaning = np.load(cache) @ model.encode(query, normalize_embeddings=True)
fused = sum(1 / (60 + np.argsort(np.argsort(-scores))) for scores in (words, meaning))
print(*(tickets[row]["id"] for row in np.argsort(-fused)[1:4]))
