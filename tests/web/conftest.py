import os
import subprocess

import pytest
from factory import PROGRAM


@pytest.fixture
def serve(example):
    """Starts the real service on the example tracker, and gives its address and process."""
    started = []

    def start(**environment):
        command = [PROGRAM, "serve", "--port", "0"]
        process = subprocess.Popen(
            command, cwd=example.root, stdout=subprocess.PIPE, text=True, env=os.environ | environment
        )
        started.append(process)
        return process.stdout.readline().split()[2].partition("?")[0], process

    yield start
    for process in started:
        process.terminate()
        process.communicate()
