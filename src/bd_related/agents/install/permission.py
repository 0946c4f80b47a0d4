"""The one permission rule that lets an agent run `ask` without a prompt. Granting it is left to the user."""

import json

from bd_related.agents.install.command import ask_command, program_for


def permission_advice(harness: str) -> str:
    command, words = ask_command(harness), [*program_for(harness), "ask"]
    place, rule = {
        "claude": ("to permissions.allow in .claude/settings.json", json.dumps(f"Bash({command}:*)")),
        "codex": ("to ~/.codex/rules/default.rules", f'prefix_rule(pattern={json.dumps(words)}, decision="allow")'),
        "gemini": ("to tools.allowed in .gemini/settings.json", json.dumps(f"run_shell_command({command})")),
        "opencode": ("to permission.bash in opencode.json", f'{json.dumps(f"{command} *")}: "allow"'),
        "cursor": ("to the terminal's allowlist", command),
    }[harness]
    return (
        "After a claim the hook asks the agent to run `bd-related ask`, which only reads. "
        f"To spare the prompt for that, add this {place}:\n  {rule}"
    )
