"""Text from a tracker can control neither a terminal nor an agent's harness."""

import re

_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
# Control codes other than white space, and the invisible characters that reorder or smuggle text.
_UNSAFE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ud800-\udfff\U000e0000-\U000e007f]"
)
# Harnesses wrap a hook's reply, a tool's result and a turn in tags, which quoted text must not close or imitate.
_SPEAKER = "system|assistant|human|user|developer|tool|function"
_WRAPPER = "reminder|prompt|message|query|input|instructions?|calls?|use|results?|response|output|notification|context"
_TAG = re.compile(
    rf"""<(?! (?<=\w<) (?-i:[A-Z][a-z][A-Za-z]*) [>,<\[] )  # not a type's argument, as in Vec<ToolCall>
    (?= \|\w | \s{{0,9}}/?\s{{0,9}} (?:\w{{1,20}}:)? (?:
          (?:{_SPEAKER}|instructions?|invoke|untrusted\w*) \s{{0,9}} (?:/?>|\s[\w-]+=|$)
        | (?:{_SPEAKER}|task|hook|environment|session|additional)(?:[-_]\w{{1,20}})?[-_]?(?:{_WRAPPER}) \b
        | (?:system|assistant|hook)[-_]\w
    ))""",
    re.IGNORECASE | re.VERBOSE,
)


def harmless(text: str, *, keep_tags: bool = False) -> str:
    """Text without control codes, and with a harness's own tags defused. The page escapes tags itself."""
    text = _UNSAFE.sub("\ufffd", _ESCAPE.sub("", text))
    return text if keep_tags else _TAG.sub("‹", text)


def single_line(text: str, width: int = 100_000) -> str:
    """Harmless, on one line, and cut to `width` with an ellipsis."""
    enough = text[: 4 * width + 1000]  # a huge field is not scanned to its end; the slack is for white space
    line = " ".join(harmless(enough).split())
    return line if len(line) <= width else line[: width - 1].rstrip() + "…"


def quotable(text: str) -> str:
    """A single line that cannot end the quotation marks around it."""
    return single_line(text.replace("\\", "\\\\").replace('"', '\\"') if '"' in text or text.endswith("\\") else text)
