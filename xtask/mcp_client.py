"""Lists and calls tools through the official MCP SDK's client.

Reads [[tool, arguments], ...] from stdin, and prints the tools and the results as JSON.
"""

import asyncio
import json
import os
import sys

from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main(binary: str) -> None:
    server = StdioServerParameters(command=binary, args=["mcp"], env=dict(os.environ))
    async with stdio_client(server) as (read, write), ClientSession(read, write) as session:
        await session.initialize()
        listed = await session.list_tools()
        results = [await session.call_tool(name, arguments) for name, arguments in json.load(sys.stdin)]
    report = {
        "tools": [tool.model_dump(mode="json", by_alias=True) for tool in listed.tools],
        "results": [result.model_dump(mode="json", by_alias=True) for result in results],
    }
    print(json.dumps(report))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
