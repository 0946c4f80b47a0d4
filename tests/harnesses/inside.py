"""One headless harness session against the scripted model. The tests start it with loopback only.

The plan comes on stdin: the harness, shell lines to run before and after, the tool calls and the model's last words.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from scripted_model import ScriptedModel


def save(name, text):
    (path := Path.home() / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))


def claude(url, _):
    os.environ.update(ANTHROPIC_BASE_URL=url, ANTHROPIC_API_KEY="dummy", CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC="1")
    allowed = "Bash(bd update:*),Bash(sleep:*),Agent,mcp__plugin_bd-related_bd-related"
    return ["claude", "-p", "Go on.", "--permission-mode", "acceptEdits", "--allowedTools", allowed]


def codex(url, project):
    os.environ["DUMMY_KEY"] = "dummy"
    settings = [
        'model = "gpt-5.5"',
        'model_provider = "scripted"',
        "check_for_update_on_startup = false",
        "analytics.enabled = false",
        f'projects."{project}".trust_level = "trusted"',
        "[model_providers.scripted]",
        'name = "scripted"',
        f'base_url = "{url}/v1"',
        'env_key = "DUMMY_KEY"',
        'wire_api = "responses"',
    ]
    save(".codex/config.toml", "\n".join(settings) + "\n")
    # The judge's preset ignores those settings, so on the way there `codex` gets the model's address again.
    provider = f'{{name="scripted",base_url="{url}/v1",env_key="DUMMY_KEY",wire_api="responses"}}'
    again = shlex.join(["-c", "model_provider=scripted", "-c", f"model_providers.scripted={provider}"])
    save("bin/codex", f'#!/bin/sh\nexec {shutil.which("codex")} "$@" ${{BD_RELATED_INSIDE:+{again}}}\n')
    (Path.home() / "bin/codex").chmod(0o755)
    os.environ["PATH"] = f"{Path.home()}/bin:{os.environ['PATH']}"
    # The flag stands in for a person's approval of the hooks.
    return ["codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", "Go on."]


def gemini(url, project):
    os.environ.update(GOOGLE_GEMINI_BASE_URL=url, GEMINI_API_KEY="dummy")
    quiet = {"general": {"enableAutoUpdate": False}, "privacy": {"usageStatisticsEnabled": False}}
    save(".gemini/settings.json", quiet | {"security": {"auth": {"selectedType": "gemini-api-key"}}})
    save(".gemini/trustedFolders.json", {str(project.parent): "TRUST_FOLDER"})
    return ["gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "Go on."]


def opencode(url, project):
    for name in ("MODELS_FETCH", "AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        os.environ[f"OPENCODE_DISABLE_{name}"] = "1"
    os.environ["npm_config_offline"] = "true"  # noqa: SIM112 - npm spells it so
    provider = {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}}
    (project / "opencode.json").write_text(json.dumps({"model": "anthropic/claude-sonnet-4-5", "provider": provider}))
    return ["opencode", "run", "Go on."]


def main():
    plan, project = json.load(sys.stdin), Path.cwd()
    model = ScriptedModel(plan["calls"], plan["last_words"])
    session = globals()[plan["harness"]](model.url, project)
    options = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr, "timeout": 150, "check": True}
    subprocess.run(["sh", "-ec", plan["before"]], **options)
    subprocess.run(
        session, cwd=project / plan["folder"], env=os.environ | {"PWD": str(project / plan["folder"])}, **options
    )
    subprocess.run(["sh", "-ec", plan["after"]], **options)
    json.dump(model.requests, sys.stdout)


if __name__ == "__main__":
    main()
