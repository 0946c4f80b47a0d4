"""What git has of the files that `setup` writes."""

from pathlib import Path

from bd_related.sources.git import GitError, output_of


def git_says(root: Path, *arguments: str) -> str:
    """Empty when git is missing or fails."""
    try:
        return output_of(root, *arguments).strip()
    except GitError:
        return ""


def worktree_advice(root: Path, file: str, harness: str) -> str:
    """A worktree gets only what is committed. Empty outside a repository, and once the hook is."""
    if not git_says(root, "rev-parse", "--git-dir") or "related" in git_says(root, "show", f"HEAD:./{file}"):
        return ""
    first = f"git ignores {file}, so" if git_says(root, "check-ignore", file) else f"commit {file}, or"
    return f"New worktrees will lack the hook: {first} run `bd-related setup {harness} --user`."
