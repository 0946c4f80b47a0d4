import asyncio
import os

from factory import PROGRAM
from mcp import Client, StdioServerParameters


def test_the_official_client_can_use_both_tools(example):
    async def talk():
        server = StdioServerParameters(command=PROGRAM, args=["mcp"], cwd=str(example.root), env=dict(os.environ))
        async with Client(server) as client:
            calls = [("related", {"id": "nope"}), ("related", {"id": "p7t"}), ("search", {"text": "why not Celery"})]
            return (await client.list_tools()).tools, [await client.call_tool(*call) for call in calls]

    tools, (unknown, related, search) = asyncio.run(talk())
    assert sorted(tool.name for tool in tools) == ["related", "search"]
    assert unknown.is_error
    assert "no ticket 'nope'" in unknown.content[0].text
    assert related.structured_content == example.json("p7t")
    assert "0014 is reserved" in related.content[0].text
    assert "Celery was rejected" in search.content[0].text
