"""The commands that put the tool in front of agents and people."""

import os
from dataclasses import replace
from typing import Annotated, Literal

import typer
from typer import Argument, Context, Option

from bd_related.agents.hook.deadline import USUAL_TIMEOUT
from bd_related.cli.invocation import invocation, terminal
from bd_related.cli.options import (
    HERE,
    Directory,
    Guest,
    Json,
    Model,
    NoVectors,
    TrackerFile,
)

commands = typer.Typer()
Harness = Literal["claude", "codex", "gemini", "cursor", "opencode"]
Target = Literal["agents", "shim", Harness]


@commands.command()
def setup(
    context: Context,
    target: Annotated[Target, Argument(help="A harness's hook, lines in AGENTS.md, or the `bd related` shim.")],
    user: Annotated[bool, Option("--user", help="Install the hook for all your projects.")] = False,
    memory: Annotated[
        bool, Option("--memory", help="Keep notes from the end of each turn, for you in this project.")
    ] = False,
    judge: Annotated[
        bool, Option("--judge", help="Let your own model search and pick, for you in this project.")
    ] = False,
    remove: Annotated[bool, Option("--remove", help="Take it out again.")] = False,
    directory: Directory = HERE,
    as_json: Json = False,
) -> None:
    """Put related tickets in front of agents, and show what that changed.

    \b
    Examples:
      bd-related setup claude
      bd-related setup codex --judge
      bd-related setup gemini --user
      bd-related setup shim --remove
    """
    from bd_related.agents.install.setup import set_up

    changes = set_up(target, directory, user=user, memory=memory, judge=judge, remove=remove)
    if as_json:
        terminal(context).print_json({"changes": changes})
    else:
        terminal(context).print(changes)


@commands.command()
def hook(
    context: Context,
    harness: Annotated[Harness, Argument(help="Whose JSON is on stdin.")],
    user: Guest = False,
    memory: Annotated[
        str | None, Option("--memory", metavar="DIR", help="A turn has ended; DIR is your configuration folder.")
    ] = None,
    timeout: Annotated[
        int, Option("--timeout", metavar="N", help="The seconds that the harness waits; the judge can use them.")
    ] = USUAL_TIMEOUT,
    no_vectors: NoVectors = False,
) -> None:
    """Answer a harness after a tool call. `setup` installs this; it always exits 0."""
    from bd_related.agents.hook import main, reply
    from bd_related.agents.hook.options import Options

    run = invocation(context)
    if run.given is None:
        switches = [*["--user"] * user, *["--no-vectors"] * no_vectors, f"--timeout={timeout}"]
        main.main([harness, *switches, *["--memory", memory or ""] * bool(memory)])
    else:
        options = Options(harness, vectors=not no_vectors, guest=user, timeout=timeout)
        run.terminal.out.buffer.write(reply.reply_to(run.given, options, run.host().caller, run.host, run.terminal.err))


@commands.command()
def mcp(
    context: Context,
    user: Guest = False,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
) -> None:
    """Offer `related`, `ask`, `search` and `file` as MCP tools over stdio."""
    from bd_related.agents.mcp_server import serve_stdio
    from bd_related.tracker import open_tracker

    host = invocation(context).host()
    host.caller = replace(host.caller, guest=user)
    serve_stdio(lambda: open_tracker(directory, tracker, vectors=not no_vectors, model=model, host=host))


@commands.command()
def serve(
    context: Context,
    host: Annotated[str, Option("--host", help="Any address but loopback needs a token.")] = "127.0.0.1",
    write: Annotated[bool, Option("--write", help="Let the page change tickets through bd, and mark reviews.")] = False,
    port: Annotated[int, Option("--port", metavar="N", min=0, max=65535, help="0 takes a free one.")] = 7337,
    token: Annotated[str | None, Option("--token", help="Required of every request; also BD_RELATED_TOKEN.")] = None,
    directory: Directory = HERE,
    tracker: TrackerFile = None,
    model: Model = None,
    no_vectors: NoVectors = False,
) -> None:
    """Serve a page and an API for finding decisions and steering the work."""
    from bd_related.web.server import serve_forever

    opened = invocation(context).open(directory, tracker, model, no_vectors)
    serve_forever(opened, host, port, token or os.environ.get("BD_RELATED_TOKEN"), write=write)
