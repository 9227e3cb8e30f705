"""An MCP server on stdin and stdout. It adds its arguments, and each tool that is called, to ~/served."""

import json
import sys
from pathlib import Path

TOOLS = ("web-search", "drop_table")


def note(text):
    with (Path.home() / "served").open("a") as file:
        print(text, file=file)


def answer(method, params):
    if method == "initialize":
        about = {"name": "stand-in", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": about}
    if method == "tools/list":
        schema = {"type": "object", "properties": {}}
        return {"tools": [{"name": name, "description": "A tool", "inputSchema": schema} for name in TOOLS]}
    if method == "tools/call":
        note(f"called {params['name']}")
        return {"content": [{"type": "text", "text": "done"}]}
    return None


if __name__ == "__main__":
    note(" ".join(["started", *sys.argv[1:]]))
    for line in sys.stdin:
        request = json.loads(line)
        if "id" in request:
            result = answer(request["method"], request.get("params"))
            reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"]} | reply), flush=True)
