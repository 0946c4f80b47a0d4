import os
import shutil

import pytest
from factory import EXAMPLES, Project
from huggingface_hub import constants
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_environment(tmp_path_factory):
    """Nothing of the developer's is read or changed, but for downloaded models."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("BD_", "BEADS_"))]:
            patch.delenv(name)
        patch.setenv("HF_HOME", constants.HF_HOME)
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("XDG_DATA_HOME", str(home / "data"))
        patch.setenv("BD_RELATED_BACKGROUND", "0")
        yield


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "my prøject")


@pytest.fixture(scope="session")
def _indexed_example(_own_environment, tmp_path_factory):
    indexed = Project(tmp_path_factory.mktemp("example"))
    shutil.copy(EXAMPLES / ".beads/issues.jsonl", indexed.export)
    indexed.json("index")
    return indexed


@pytest.fixture
def example(_indexed_example, tmp_path):
    """The example tracker, with the real model's vectors."""
    return Project(shutil.copytree(_indexed_example.root, tmp_path / "example"))
