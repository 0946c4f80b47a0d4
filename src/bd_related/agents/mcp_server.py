"""`related` and `search` as MCP tools."""

from collections.abc import Callable
from functools import cache

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations

from bd_related import __version__
from bd_related.answers.render import render_answer
from bd_related.answers.types import Answer
from bd_related.errors import BdRelatedError
from bd_related.text.harmless import single_line
from bd_related.tracker import Tracker

_READ_ONLY = ToolAnnotations(read_only_hint=True, open_world_hint=False)


def serve_stdio(open_tracker: Callable[[], Tracker]) -> None:
    """The tracker is opened by the first call, so that a missing one reaches the agent as a message."""
    server = MCPServer("bd-related", version=__version__, log_level="WARNING")
    tracker = cache(open_tracker)

    @server.tool(annotations=_READ_ONLY)
    def related(id: str, n: int = 3, unlinked: bool = False) -> CallToolResult:
        """Earlier Beads tickets that matter for ticket `id`, with their decisions quoted. Use it after a claim."""
        return _result(lambda: tracker().related(id, n, unlinked=unlinked))

    @server.tool(annotations=_READ_ONLY)
    def search(text: str, n: int = 5, status: str = "", since: str = "") -> CallToolResult:
        """Search past decisions in the Beads tracker. Use it before filing a ticket. `since` is a date or like 7d."""
        return _result(lambda: tracker().search(text, n, status=status, since=since or None))

    server.run()


def _result(ask: Callable[[], Answer]) -> CallToolResult:
    try:
        answer = ask()
    except BdRelatedError as error:
        return CallToolResult(content=[TextContent(type="text", text=single_line(str(error)))], is_error=True)
    text = "\n".join([render_answer(answer), *(f"Warning: {single_line(warning)}" for warning in answer.warnings)])
    return CallToolResult(content=[TextContent(type="text", text=text)], structured_content=answer.to_dict())
