import os
import shutil
import subprocess

import pytest
from factory import PROGRAM, require
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def serve(example):
    """Starts the real service on the example tracker, and gives its address and process."""
    started = []
    (example.beads / "related.toml").write_text("archive = false")  # tests replace its tickets with their own

    def start(*options, root=example.root, **environment):
        command = [PROGRAM, "serve", "--port", "0", *options]
        process = subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
        started.append(process)
        process.link = process.stdout.readline().split()[2]
        return process.link.partition("?")[0], process

    yield start
    for process in started:
        process.terminate()
        process.communicate()


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    require(program, "Chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def open_page(browser, serve):
    """In New York. Fails on a script error, and on any request that leaves the service."""
    pages, faults = [], []

    def start(*options, **place):
        address, process = serve(*options, **place)
        pages.append(opened := browser.new_page(base_url=address, timezone_id="America/New_York"))
        opened.on("pageerror", lambda error: faults.append(error))
        opened.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
        opened.server = process
        return opened

    yield start
    for opened in pages:
        opened.close()
    assert faults == []


@pytest.fixture
def page(open_page):
    return open_page()
