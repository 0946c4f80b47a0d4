"""A real git repository for tests."""

import os
import subprocess

from factory import day


def git(folder, *arguments, on=1):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    environment = os.environ | {"GIT_AUTHOR_DATE": day(on), "GIT_COMMITTER_DATE": day(on)}
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(
        command, cwd=folder, env=environment, check=True, capture_output=True, text=True
    ).stdout.strip()


def commit(folder, message, *files, on=2):
    """Adds a line to each file, and returns the commit's short hash."""
    for name in files or ["work.txt"]:
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.write("\n")
        git(folder, "add", "--force", name)
    git(folder, "commit", "--cleanup=verbatim", "-m", message, on=on)
    return git(folder, "rev-parse", "HEAD")[:7]
