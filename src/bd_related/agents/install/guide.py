"""A few lines in AGENTS.md, for agents without a hook."""

import re
from pathlib import Path

from bd_related.agents.install.edits import edit

_BEGIN, _END = "<!-- bd-related:begin -->", "<!-- bd-related:end -->"
# A begin marker that has lost its end opens no block: what follows it is the user's.
_BLOCK = re.compile(rf"\n?{_BEGIN}(?:(?!{_BEGIN}).)*?{_END}\r?\n?", re.DOTALL)
_GUIDE = f"""{_BEGIN}
## Earlier decisions

- After claiming a ticket, run `bd-related ID` and read the decisions it quotes before you start.
- Decisions on other subjects can bind the work too. Before you plan, look up 2 to 4 things that the ticket touches in
  passing, in the words an earlier ticket would use: `bd-related ask ID "WORDS" "WORDS"`.
- Before filing a ticket or settling a question, run `bd-related search "a few words"`.
- Before changing a file that you do not know, run `bd-related file PATH`.
- When closing a ticket, put what was decided and what stays open in `--reason`.
{_END}
"""


def set_up_guide(root: Path, *, remove: bool) -> str:
    def add(text: str) -> str:
        # The whole block, with the line break before it, is ours: taking it out leaves the rest as it was.
        block = f"\n{_GUIDE}" if _BLOCK.sub("", text) else _GUIDE
        return _BLOCK.sub(lambda _: block, text, 1) if _BLOCK.search(text) else text + block

    def take_out(text: str) -> str:
        def gap(block: re.Match[str]) -> str:
            """Text that the user added after the block must not run into the line before it."""
            before, after = text[: block.start()], text[block.end() :]
            return "\n" if before and after and not before.endswith("\n") else ""

        return _BLOCK.sub(gap, text)

    return edit(root / "AGENTS.md", add, take_out, remove=remove)
