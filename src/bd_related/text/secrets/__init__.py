"""Masking passwords, keys and tokens. docs/agents.md says what is not caught."""

from bd_related.text.secrets.named import named_secrets
from bd_related.text.secrets.shaped import shaped_secrets
from bd_related.text.spans import merged

MASK = "[masked]"


def masked(text: str) -> str:
    """The text with every secret replaced; the very same string if it has none."""
    pieces, start = [], 0
    for secret_start, secret_end in merged([*shaped_secrets(text), *named_secrets(text)]):
        pieces += [text[start:secret_start], MASK]
        start = secret_end
    return "".join([*pieces, text[start:]]) if pieces else text
