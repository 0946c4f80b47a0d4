"""Which commits count: those that a branch reaches, and those of a deleted branch whose work has landed.

A squash keeps the work and drops the messages. It is told from an amend or a reset by the branch being gone.
"""

from pathlib import Path

from bd_related.cache import key_of
from bd_related.files import read_state, write_state
from bd_related.sources import git

_MOST_AWAITED = 10  # deleted branches whose squash may not have been pulled yet, the latest


def wanted_commits(root: Path, cache: Path) -> set[str]:
    """Raises `GitError`."""
    file = cache / f"branches-{key_of(str(root)):016x}.json"
    before, tips = read_state(file), git.tips_of(root)
    deleted = [tip for name, tip in before.get("tips", {}).items() if name not in tips]
    squashed, awaited = before.get("squashed", []), []
    for tip in [*before.get("awaited", []), *deleted]:
        if git.has_landed(root, tip, tips.values()):
            squashed += git.reachable(root, [tip], but_from=tips.values())
        elif git.reachable(root, [tip], but_from=tips.values()):
            awaited.append(tip)
    write_state(file, {"tips": tips, "awaited": awaited[-_MOST_AWAITED:], "squashed": squashed[-git.MOST_COMMITS :]})
    return {*git.reachable(root, tips.values()), *squashed}
