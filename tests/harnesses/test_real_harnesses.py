"""The harnesses from npm against a scripted model: loopback only, an empty home folder and a dummy key."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from factory import PROGRAM, ROOT, Project, fillers, require, ticket
from git_repository import commit, git

HARNESSES = ROOT / ".tools/harnesses/node_modules/.bin"
NAMESPACES = ["unshare", "--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
# The machine's own /etc can hold a harness's managed settings.
ISOLATE = 'ip link set lo up; mount --bind "$0/etc" /etc; exec "$@"'
CLAIMED, EDITED, ASKED = "Capped at a minute", "must stay sorted", "Store every timestamp in UTC"


class Run:
    def __init__(self, folder):
        self.folder = folder
        self.project = Project(folder / "project")
        subject = ticket("t-1", "Uploader backoff", reason=CLAIMED), ticket("t-2", "Uploader backoff cap")
        others = [ticket(f"t-o{n}", f"Chore {n}", reason="Done") for n in range(3)]
        self.project.write(*fillers(), *subject, *others, ticket("t-3", "Reports are an hour off", reason=ASKED))
        git(self.project.root, "init", "-q")
        self.file = self.project.root / "src/limits.txt"
        self.file.parent.mkdir()
        self.file.write_text("one")
        commit(self.project.root, f"List the limits\n\nThe lines {EDITED}, since they are bisected.", "src/limits.txt")
        for name in ("bin", "etc", "home", "tmp"):
            (folder / name).mkdir()
        for name in ("passwd", "group", "ld.so.cache"):
            shutil.copy(f"/etc/{name}", folder / "etc")
        shutil.copytree("/etc/alternatives", folder / "etc/alternatives", symlinks=True)
        (folder / "etc/hosts").write_text("127.0.0.1 localhost\n")
        (folder / "bin/bd").write_text('#!/bin/sh\necho "✓ Updated issue: $2"\n')
        (folder / "bin/bd").chmod(0o755)
        for program in (PROGRAM, shutil.which("node")):
            (folder / "bin" / Path(program).name).symlink_to(program)

    def shell(self, harness, command):
        tool = {"claude": "Bash", "codex": "exec_command", "gemini": "run_shell_command", "opencode": "bash"}[harness]
        return tool, {"cmd" if harness == "codex" else "command": command}

    def edit(self, harness):
        change = {"file_path": str(self.file), "old_string": "one", "new_string": "two"}
        return {
            "claude": [("Read", {"file_path": str(self.file)}), ("Edit", change)],
            "codex": [
                ("apply_patch", f"*** Begin Patch\n*** Update File: {self.file}\n@@\n-one\n+two\n*** End Patch\n")
            ],
            "gemini": [("replace", change | {"instruction": "Count on"})],
            "opencode": [
                ("read", {"filePath": str(self.file)}),
                ("edit", {"filePath": str(self.file), "oldString": "one", "newString": "two"}),
            ],
        }[harness]

    def session(self, harness, before, calls, *, folder=".", last_words="Finished.", after=""):
        """The text of each request that the model got."""
        plan = {"harness": harness, "calls": calls, "folder": folder, "last_words": last_words, "after": after}
        plan["before"] = f"bd-related index --no-vectors; {before}"
        environment = {
            "HOME": str(self.folder / "home"),
            "TMPDIR": str(self.folder / "tmp"),
            "PATH": f"{self.folder}/bin:{HARNESSES}:/usr/bin:/bin:/usr/sbin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
            "HF_HUB_OFFLINE": "1",
        }
        command = [
            *NAMESPACES,
            "sh",
            "-ec",
            ISOLATE,
            self.folder,
            sys.executable,
            Path(__file__).with_name("inside.py"),
        ]
        options = {"cwd": self.project.root, "env": environment, "capture_output": True, "text": True, "timeout": 400}
        done = subprocess.run(command, input=json.dumps(plan), check=False, **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def run(tmp_path):
    require(HARNESSES.is_dir() and shutil.which("node"), "the set of harnesses that .ci/run takes from npm")
    can_isolate = shutil.which("unshare") and subprocess.run([*NAMESPACES, "true"], check=False).returncode == 0
    require(can_isolate and shutil.which("ip", path="/usr/bin:/usr/sbin"), "unshare with namespaces, or ip,")
    return Run(tmp_path)


def counts(requests, text):
    return [request.count(text) for request in requests]


def check_claim_and_edit(run, harness, before, more=(), **options):
    claim, edit = run.shell(harness, "bd update t-2 --claim"), run.edit(harness)
    requests = run.session(harness, before, [claim, claim, *edit, *more], **options)
    assert counts(requests[:3], CLAIMED) == [0, 1, 1]
    assert counts(requests[len(edit) + 1 :][:2], EDITED) == [0, 1]
    return requests


@pytest.mark.parametrize("harness", ["claude", "codex", "gemini", "opencode"])
def test_a_claim_and_an_edit_reach_the_next_request_once_though_the_hook_is_installed_twice(run, harness):
    check_claim_and_edit(run, harness, f"bd-related setup {harness}; bd-related setup {harness} --user")


def asking(run, harness, before):
    """How often each request holds the hook's command, and the decision that the command finds."""
    ask = run.shell(harness, 'bd-related ask t-2 "timestamp zone" "gateway"')
    requests = run.session(harness, before, [run.shell(harness, "bd update t-2 --claim"), ask])
    return counts(requests, r"bd-related ask t-2 \"WORDS\""), counts(requests, ASKED)


@pytest.mark.parametrize("harness", ["codex", "gemini", "opencode"])
def test_the_request_for_searches_and_their_answer_reach_the_model(run, harness):
    assert asking(run, harness, f"bd-related setup {harness}") == ([0, 1, 1], [0, 0, 1])


def test_claude_may_ask_once_it_has_the_rule_that_setup_prints(run):
    assert asking(run, "claude", "bd-related setup claude") == ([0, 1, 1], [0, 0, 0])
    allow = """
        rule=$(bd-related setup claude | tail -1)
        mkdir -p ~/.claude; echo "{\\"permissions\\": {\\"allow\\": [$rule]}}" > ~/.claude/settings.json
    """
    assert asking(run, "claude", allow.strip()) == ([0, 1, 1], [0, 0, 1])


@pytest.mark.parametrize("harness", ["claude", "gemini"])
def test_the_users_hook_answers_in_a_subfolder(run, harness):
    check_claim_and_edit(run, harness, f"bd-related setup {harness} --user", folder="src")


@pytest.mark.parametrize(
    ("harness", "install", "tool"),
    [
        (
            "claude",
            "claude plugin marketplace add {}; claude plugin install bd-related@bd-related",
            "mcp__plugin_bd-related_bd-related__search",
        ),
        ("codex", "codex plugin marketplace add {}; codex plugin add bd-related@bd-related", "mcp__bd_related.search"),
        ("gemini", "gemini extensions install {} --consent", "mcp_bd-related_search"),
    ],
)
def test_the_repository_is_a_plugin_whose_tools_answer_in_text(run, harness, install, tool):
    plugin = run.folder / "plugin"
    for name in git(ROOT, "ls-files", "--cached", "--others", "--exclude-standard", ":!src", ":!tests").splitlines():
        (plugin / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, plugin / name)
    git(plugin, "init", "-q")
    git(plugin, "add", "--all")
    git(plugin, "commit", "-m", "The plugin")
    search = [run.shell(harness, "sleep 4"), (tool, {"text": "avatar"})]  # the turn begins before the server is up
    last = check_claim_and_edit(run, harness, install.format(plugin), search)[-1]
    assert "t-f2  Compress avatar thumbnails · open" in last
    assert "schema_version" not in last


def test_a_gemini_subagent_is_told_what_its_parent_was(run):
    claim = run.shell("gemini", "bd update t-2 --claim")
    calls = [claim, ("invoke_agent", {"agent_name": "generalist", "prompt": "Claim it."}), claim]
    requests = run.session("gemini", "bd-related setup gemini", [*calls, ("complete_task", {"result": "Claimed."})])
    assert counts(requests[:4], CLAIMED) == [0, 1, 0, 1]


LAST_WORDS = "Uploads must never be retried more than five times, because the gateway bans the address."


@pytest.mark.parametrize("harness", ["claude", "codex", "gemini"])
def test_the_end_of_a_turn_reaches_the_memory_and_forces_no_request(run, harness):
    requests = run.session(harness, f"bd-related setup {harness} --memory", [], last_words=LAST_WORDS)
    assert len(requests) == 1
    assert LAST_WORDS in (run.project.root / "memory/long_memory.md").read_text()


def test_a_harness_as_the_memorys_model_gets_no_project_instructions_and_fires_no_hook(run):
    (run.project.root / "CLAUDE.md").write_text("Speak like a heron.")
    (config := run.folder / "home/.config/bd-related").mkdir(parents=True)
    (config / "memory.toml").write_text('command = ["claude", "-p"]')
    # With the hook in the user's settings and the memory on everywhere, only the guard stops the inner session's.
    before = """
        bd-related setup claude --memory; bd-related setup claude --memory -C "$HOME"
        mv .claude/settings.local.json "$HOME/.claude/settings.json"; rm "$HOME/.claude/settings.local.json"
    """
    after = "until bd-related memory status --json | grep -q '\"turns\": 1'; do sleep 1; done; sleep 3"
    requests = run.session("claude", before, [], last_words=LAST_WORDS, after=after)
    assert [("like a heron" in request, "JSON array and nothing else" in request) for request in requests] == [
        (True, False),
        (False, True),
    ]
    assert LAST_WORDS in (run.project.root / "memory/long_memory.md").read_text()


@pytest.mark.parametrize("harness", ["claude", "codex"])
def test_a_preset_judges_a_claim_and_an_edit_without_a_shell_or_the_projects_instructions(run, harness):
    for name in ("CLAUDE.md", "AGENTS.md"):
        (run.project.root / name).write_text("Speak like a heron.")
    (config := run.folder / "home/.config/bd-related").mkdir(parents=True)
    (config / "judge.toml").write_text("seconds = 90")
    waiting = [run.shell(harness, "sleep 8")] * 3  # the edit's note comes with a later request
    calls = [run.shell(harness, "bd update t-2 --claim"), *run.edit(harness), *waiting]
    requests = run.session(harness, f"bd-related setup {harness} --judge", calls)
    judged = [request for request in requests if "Reply with JSON and nothing else" in request]
    agents = [request for request in requests if request not in judged]
    assert (counts(agents[:2], ASKED), counts(agents[-1:], CLAIMED), counts(agents[-1:], EDITED)) == ([0, 1], [0], [1])
    assert len(judged) == 3
    assert not any(word in request for request in judged for word in ("heron", '"Bash"', '"name": "exec_command"'))
