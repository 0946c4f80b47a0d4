"""`related`, `ask`, `search` and `file` as MCP tools."""

from collections.abc import Callable
from functools import cache
from typing import Any

from mcp.server.mcpserver import Context, MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from bd_related import __version__
from bd_related.answers.render import render_answer, render_asks
from bd_related.answers.types import Answer, Asks
from bd_related.errors import BdRelatedError
from bd_related.text.harmless import harmless, single_line
from bd_related.tracker import Tracker

_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)
# Given JSON, these show the model nothing else, at twice the size. Given none, they show the text.
_SHOW_ONLY_JSON = ("claude-code", "codex-mcp-client")


def serve_stdio(open_tracker: Callable[[], Tracker]) -> None:
    """The tracker is opened by the first call, so that a missing one reaches the agent as a message."""
    server = MCPServer("bd-related", version=__version__, log_level="WARNING")
    tracker = cache(open_tracker)

    @server.tool(annotations=_READ_ONLY)
    def related(context: Context[Any, Any], id: str, n: int = 3, unlinked: bool = False) -> CallToolResult:
        """Earlier Beads tickets that matter for ticket `id`, with their decisions. After a claim, use it and `ask`."""
        return _result(context, lambda: tracker().related(id, n, unlinked=unlinked))

    @server.tool(annotations=_READ_ONLY)
    def ask(context: Context[Any, Any], id: str, searches: str | list[str]) -> CallToolResult:
        """Decisions on other subjects can bind the claimed ticket `id` too. Before you plan, look up 2 to 4 things that
        the ticket touches in passing, in the words an earlier ticket would use: a few words for each of `searches`."""
        return _result(context, lambda: tracker().ask(id, searches))

    @server.tool(annotations=_READ_ONLY)
    def search(context: Context[Any, Any], text: str, n: int = 5, status: str = "", since: str = "") -> CallToolResult:
        """Search past decisions in the Beads tracker. Use it before filing a ticket. `since` is a date or like 7d."""
        return _result(context, lambda: tracker().search(text, n, status=status, since=since or None))

    @server.tool(annotations=_READ_ONLY)
    def file(context: Context[Any, Any], path: str | list[str], n: int = 5) -> CallToolResult:
        """Decisions that still hold for files or folders, and who is at work on them. Use it before changing them."""
        return _result(context, lambda: tracker().file(path, n))

    server.run()


def _result(context: Context[Any, Any], ask: Callable[[], Answer]) -> CallToolResult:
    try:
        answer = ask()
    except BdRelatedError as error:
        return CallToolResult(content=[TextContent(type="text", text=single_line(str(error)))], is_error=True)
    found = render_asks(answer) if isinstance(answer, Asks) else render_answer(answer)
    text = "\n".join([found, *(f"Warning: {single_line(warning)}" for warning in answer.warnings)])
    client = context.session.client_params
    would_hide_text = client is not None and client.client_info.name.lower().startswith(_SHOW_ONLY_JSON)
    structured = None if would_hide_text else _harmless_values(answer.to_dict())
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=structured)


def _harmless_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _harmless_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_harmless_values, value))
    return harmless(value) if isinstance(value, str) else value
