import json
import os
import subprocess
import sys
from datetime import date

import pytest
from factory import fillers, ticket, wait_until
from git_repository import git


class Turns:
    def __init__(self, project, config):
        self.project, self.config = project, config
        self.long, self.today = project.root / "memory/long_memory.md", project.root / f"memory/{date.today()}.md"
        settings = json.loads((project.root / ".claude/settings.local.json").read_text())
        self.line = settings["hooks"]["Stop"][0]["hooks"][0]["command"]

    def start(self, text, cwd=None, **environment):
        payload = {"session_id": "s", "cwd": str(cwd or self.project.root), "last_assistant_message": text}
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        hook = subprocess.Popen(f"exec {self.line}", shell=True, env=os.environ | environment, text=True, **pipes)
        hook.stdin.write(json.dumps(payload))
        hook.stdin.close()
        return hook

    def end(self, text, **environment):
        with self.start(text, **environment) as hook:
            assert (hook.stdout.read(), hook.wait()) == ("", 0)

    def settled(self):
        wait_until(lambda: not self.status()["turns_waiting"])
        return self.long.read_text()

    def status(self):
        return self.project.json("memory", "status")

    def use(self, script, folder=None):
        (folder or self.config).mkdir(parents=True, exist_ok=True)
        (folder or self.config).joinpath("memory.toml").write_text(
            f"command = {json.dumps([sys.executable, '-c', script])}\nseconds = 3"
        )


@pytest.fixture
def turns(project, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "my config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    git(project.root, "init", "-q")
    project.write(*fillers(), ticket("t-1", "Retry uploads when the gateway fails")).json("setup", "claude", "--memory")
    return Turns(project, tmp_path / "my config/bd-related")
