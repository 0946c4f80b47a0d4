import os
import shutil
import subprocess

import live_bd
import pytest
from factory import EXAMPLES, Project, require
from huggingface_hub import constants
from hypothesis import HealthCheck, settings
from scripted_judge import ScriptedJudge

from bd_related.resident.control import stop

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
_HARNESSES = ("CLAUDECODE", "CODEX_", "GEMINI_CLI", "OPENCODE", "CURSOR_AGENT")  # which an agent's verdict is known by


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Nothing of the developer's is read or changed, but for downloaded models."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("BD_", "BEADS_", *_HARNESSES))]:
            patch.delenv(name)
        patch.setenv("HF_HOME", constants.HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("XDG_CONFIG_HOME", str(home / "config"))
        patch.setenv("BD_RELATED_BACKGROUND", "0")
        yield


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path / "my prøject")
    yield made
    stop(made.cache)


@pytest.fixture(scope="session")
def _indexed_example(_own_environment, tmp_path_factory):
    indexed = Project(tmp_path_factory.mktemp("example"))
    shutil.copy(EXAMPLES / ".beads/issues.jsonl", indexed.export)
    indexed.json("index")
    return indexed


@pytest.fixture
def example(_indexed_example, tmp_path):
    """The example tracker, with the real model's vectors."""
    made = Project(shutil.copytree(_indexed_example.root, tmp_path / "example"))
    yield made
    stop(made.cache)


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """A scripted model, named in a `judge.toml` of this test's own."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    return ScriptedJudge(tmp_path / "config")


@pytest.fixture
def background(monkeypatch):
    monkeypatch.setenv("BD_RELATED_BACKGROUND", "1")


@pytest.fixture(
    scope="session",
    params=list(live_bd.installations()) or [None],
    ids=lambda found: found and f"{found.version}-{found.mode}",
)
def dolt(request, tmp_path_factory):
    require(request.param, "a bd that TEST_BD names")
    require(request.param.mode != "mariadb" or shutil.which("mariadb-install-db"), "MariaDB")
    with live_bd.running(request.param, tmp_path_factory.mktemp("db")) as found:
        yield found


@pytest.fixture
def bd(dolt, project, tmp_path, monkeypatch):
    """Runs a shell command in `project`, which a real bd has given two tickets."""
    for name, value in dolt.environment.items():
        monkeypatch.setenv(name, value)
    project.beads.rmdir()
    dolt.init(project.root, "demo")

    def run(command):
        done = subprocess.run(command, shell=True, cwd=project.root, capture_output=True, text=True, check=False)
        if done.returncode:
            raise live_bd.RefusedError(f"{command}: {done.stderr.strip()}")
        return done.stdout

    run("bd create 'Pick a retry policy for the uploader' --id demo-a1b -d 'Backoff for failed uploads'")
    run("bd close demo-a1b --reason 'Uploader retries use exponential backoff, capped at five'")
    run("bd create 'Uploader retry on 429' --id demo-c3d -d 'The uploader backoff must honour Retry-After'")
    yield run
    stop(project.cache)
    live_bd.stop_servers(tmp_path)
